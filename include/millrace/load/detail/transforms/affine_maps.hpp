// The matrices of torchvision's `affine` and `rotate`.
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

/// Applies `linear` about `center`, by default the middle of `size`, then adds `shift`.
inline affine_map about_center(const std::optional<point>& center, image_size size,
                               const affine_map& linear, point shift = {}) noexcept {
  const auto [x, y] = center.value_or(
      point{static_cast<double>(size.width) / 2, static_cast<double>(size.height) / 2});
  return affine_map{.x0 = -x, .y0 = -y}.then(linear).then({.x0 = x + shift.x, .y0 = y + shift.y});
}

/// Clockwise on the screen, where y points down.
inline affine_map rotation_map(double degrees) noexcept {
  const double sine = portable_sin(degrees);
  const double cosine = portable_cos(degrees);
  return {cosine, -sine, 0, sine, cosine, 0};
}

inline affine_map affine_map_of(const affine_options& amounts, image_size size) noexcept {
  const auto slope = [](double degrees) { return portable_sin(degrees) / portable_cos(degrees); };
  const affine_map linear = affine_map{.xy = -slope(amounts.shear.x)}
                                .then({.yx = -slope(amounts.shear.y)})
                                .then(rotation_map(amounts.degrees))
                                .then({.xx = amounts.scale, .yy = amounts.scale});
  return about_center(amounts.center, size, linear, amounts.translate);
}

/// The output size for `expand`: it holds all of `size` after `rotation` about its middle.
inline image_size expanded_size(image_size size, const affine_map& rotation) noexcept {
  if (rotation.xx == 0) return {size.height, size.width};
  const point whole{static_cast<double>(size.width), static_cast<double>(size.height)};
  const point reach = affine_map{std::abs(rotation.xx), std::abs(rotation.xy), 0,
                                 std::abs(rotation.yx), std::abs(rotation.yy), 0}
                          .map(whole);
  // Both ends are rounded outwards, on the pixel grid of the input, as in torchvision.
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
