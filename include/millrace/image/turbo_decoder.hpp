// JPEG through libjpeg-turbo, which must be linked: -ljpeg.
#ifndef MILLRACE_IMAGE_TURBO_DECODER_HPP
#define MILLRACE_IMAGE_TURBO_DECODER_HPP

#include <cstddef>
#include <span>
#include <string>

#include "millrace/image/decoder.hpp"

namespace millrace::inline v1 {

/// Decodes only the needed region of a JPEG, at 1/2, 1/4 or 1/8 of its size where that is allowed,
/// through libjpeg-turbo. It alone reads arithmetic-coded files. Other formats are read as by
/// `builtin_decoder`.
struct turbo_decoder {
  [[nodiscard]] image_info probe(std::span<const std::byte> bytes) const;

  decoded_region decode(std::span<const std::byte> bytes, const decode_request& request,
                        image& scratch) const;

  [[nodiscard]] std::string describe() const;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_TURBO_DECODER_HPP
