// How a raster's size relates to its image's.
#ifndef MILLRACE_IMAGE_DETAIL_RASTER_SCALE_HPP
#define MILLRACE_IMAGE_DETAIL_RASTER_SCALE_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1::detail {

/// Whether one size is the other, scaled and rounded either way.
inline bool are_proportional(image_size one, image_size other) noexcept {
  if (one.width == other.width || one.height == other.height) return one == other;
  const auto real = [](std::size_t side) { return static_cast<double>(side); };
  const double excess = real(one.width) * real(other.height) - real(one.height) * real(other.width);
  return std::abs(excess) < real(std::max(one.width + one.height, other.width + other.height));
}

/// A raster's pixels for each of its image's, along one axis. A whole ratio is recognised through
/// rounding, so that 501x375 and 250x188 count as a half.
inline double raster_scale(image_size raster, image_size image) noexcept {
  const bool is_larger = raster.area() > image.area();
  const image_size large = is_larger ? raster : image;
  const image_size small = is_larger ? image : raster;
  const double ratio = static_cast<double>(large.width + large.height) /
                       static_cast<double>(small.width + small.height);
  const auto whole = std::max<std::size_t>(static_cast<std::size_t>(std::lround(ratio)), 1);
  const auto divides = [&](std::size_t side, std::size_t part) {
    return part == side / whole || part == ceil_div(side, whole);
  };
  const bool is_whole = divides(large.width, small.width) && divides(large.height, small.height);
  const double times = is_whole ? static_cast<double>(whole) : ratio;
  return is_larger ? times : 1 / times;
}

inline image_size scaled_size(image_size size, double scale) noexcept {
  const auto scaled = [&](std::size_t side) {
    return std::max<std::size_t>(
        static_cast<std::size_t>(std::lround(static_cast<double>(side) * scale)), 1);
  };
  return {scaled(size.width), scaled(size.height)};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RASTER_SCALE_HPP
