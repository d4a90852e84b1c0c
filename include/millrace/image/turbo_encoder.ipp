// The definitions behind turbo_encoder.hpp.
#ifndef MILLRACE_IMAGE_TURBO_ENCODER_IPP
#define MILLRACE_IMAGE_TURBO_ENCODER_IPP

#include <cstddef>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/detail/encoding.hpp"
#include "millrace/image/detail/turbo/compressor.hpp"
#include "millrace/image/turbo_encoder.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE std::vector<std::byte> turbo_encoder::encode(const image_view& pixels,
                                                             int quality) const {
  detail::check_encodable(pixels.size(), quality);
  return detail::turbo_compressor{}.write(pixels, quality);
}

MILLRACE_INLINE std::string turbo_encoder::describe() const {
  static const std::string text = detail::concat("libjpeg-turbo ", LIBJPEG_TURBO_VERSION_NUMBER,
                                                 " ", detail::encoder_fingerprint(*this));
  return text;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_TURBO_ENCODER_IPP
