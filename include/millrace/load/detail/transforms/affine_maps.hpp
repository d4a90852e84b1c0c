// The maps behind torchvision's `affine` and `rotate`.
#ifndef MILLRACE_LOAD_DETAIL_TRANSFORMS_AFFINE_MAPS_HPP
#define MILLRACE_LOAD_DETAIL_TRANSFORMS_AFFINE_MAPS_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>

#include "millrace/image/geometry.hpp"
#include "millrace/load/detail/transforms/portable_math.hpp"
#include "millrace/load/transforms/affine.hpp"

namespace millrace::inline v1::detail {

/// `linear` about `center`, by default the middle of `size`, and then `shift`.
inline affine_map about(const std::optional<point>& center, image_size size,
                        const affine_map& linear, point shift = {}) noexcept {
  const auto [x, y] = center.value_or(
      point{static_cast<double>(size.width) / 2, static_cast<double>(size.height) / 2});
  return affine_map{.x0 = -x, .y0 = -y}.then(linear).then({.x0 = x + shift.x, .y0 = y + shift.y});
}

/// Clockwise on the screen, where y points down.
inline affine_map turning(double degrees) noexcept {
  const double sine = portable_sin(degrees);
  const double cosine = portable_cos(degrees);
  return {cosine, -sine, 0, sine, cosine, 0};
}

inline affine_map map_of(const affine_options& amounts, image_size size) noexcept {
  const auto slope = [](double degrees) { return portable_sin(degrees) / portable_cos(degrees); };
  const affine_map linear = affine_map{.xy = -slope(amounts.shear.x)}
                                .then({.yx = -slope(amounts.shear.y)})
                                .then(turning(amounts.degrees))
                                .then({.xx = amounts.scale, .yy = amounts.scale});
  return about(amounts.center, size, linear, amounts.translate);
}

/// The size that holds all of an image of `size` once it has turned about its middle.
inline image_size expanded(image_size size, const affine_map& turn) noexcept {
  if (turn.xx == 0) return {size.height, size.width};
  const point whole{static_cast<double>(size.width), static_cast<double>(size.height)};
  const point reach =
      affine_map{std::abs(turn.xx), std::abs(turn.xy), 0, std::abs(turn.yx), std::abs(turn.yy), 0}
          .map(whole);
  // Both ends are rounded outwards, on the grid of the image before it turned.
  const auto side = [](double before, double after) {
    constexpr double slack = 1e-4;
    return static_cast<std::size_t>(std::ceil((before + after) / 2 - slack) -
                                    std::floor((before - after) / 2 + slack));
  };
  return {side(whole.x, reach.x), side(whole.y, reach.y)};
}

inline void check_warp_filter(filter kind, const char* owner) {
  if (kind != filter::bicubic) return;
  fail(errc::invalid_argument, owner, "'s filter is nearest or bilinear, not bicubic");
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_AFFINE_MAPS_HPP
