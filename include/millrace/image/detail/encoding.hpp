// What the JPEG encoders share: their limits, and a fingerprint for cache keys.
#ifndef MILLRACE_IMAGE_DETAIL_ENCODING_HPP
#define MILLRACE_IMAGE_DETAIL_ENCODING_HPP

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/image/detail/encoder_ref.hpp"

namespace millrace::inline v1::detail {

inline void check_quality(int quality) {
  if (quality >= 1 && quality <= 100) return;
  fail(errc::invalid_argument, "`quality` must be from 1 to 100, not ", quality);
}

inline void check_encodable(image_size size, int quality) {
  constexpr std::size_t max_side = 65500;  // libjpeg's, in reading too.
  check_quality(quality);
  if (size.empty()) fail(errc::invalid_argument, "an image of ", size, " has no pixels to encode");
  if (size.width <= max_side && size.height <= max_side) return;
  fail(errc::limit_exceeded, "it is ", size, ", and a JPEG has at most ", max_side,
       " pixels a side; shrink it, or store it with `store=raw`");
}

/// Tells builds of an encoder apart by what they make of one small image.
inline std::string encoder_fingerprint(encoder_ref codec) {
  image pattern{{19, 17}};  // Not whole MCUs, so that the edges' padding counts too.
  for (std::size_t at = 0; at < pattern.values().size(); ++at) {
    pattern.values()[at] = static_cast<std::uint8_t>(at * at / 7);
  }
  return hash(codec.encode(pattern, 90)).hex().substr(0, 16);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_ENCODING_HPP
