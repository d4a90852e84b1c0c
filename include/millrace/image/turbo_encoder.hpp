// Writing JPEG through libjpeg-turbo, which must be linked: -ljpeg.
#ifndef MILLRACE_IMAGE_TURBO_ENCODER_HPP
#define MILLRACE_IMAGE_TURBO_ENCODER_HPP

#include <cstddef>
#include <string>
#include <vector>

#include "millrace/image/encoder.hpp"

namespace millrace::inline v1 {

/// Baseline JPEG through libjpeg-turbo, with the settings of Pillow and OpenCV: grey or 4:2:0, and
/// the standard Huffman tables.
struct turbo_encoder {
  [[nodiscard]] std::vector<std::byte> encode(const image_view& pixels, int quality) const;

  [[nodiscard]] std::string describe() const;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_TURBO_ENCODER_HPP
