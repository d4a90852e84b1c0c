// The shapes that an image may have.
#ifndef MILLRACE_IMAGE_DETAIL_LIMITS_HPP
#define MILLRACE_IMAGE_DETAIL_LIMITS_HPP

#include <cstddef>

#include "millrace/core/error.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1::detail {

inline void check_channels(std::size_t count) {
  if (count == 1 || count == 3) return;
  fail(errc::invalid_argument, "an image has 1 or 3 channels, not ", count);
}

/// For a resize or padding, whose tables grow with the side even if little of it is kept.
inline void check_side(std::size_t side) {
  constexpr std::size_t most = std::size_t{1} << 24U;
  if (side <= most) return;
  fail(errc::limit_exceeded, "a side of ", side, " pixels is over the limit of ", most);
}

inline void check_pixels(image_size extent, std::size_t limit) {
  if (checked_product({extent.width, extent.height}, "the image") <= limit) return;
  fail(errc::limit_exceeded, "the image is ", extent, ", which is over the limit of ", limit,
       " pixels (`max_pixels`)");
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_LIMITS_HPP
