// The definitions behind affine.hpp.
#ifndef MILLRACE_LOAD_TRANSFORMS_AFFINE_IPP
#define MILLRACE_LOAD_TRANSFORMS_AFFINE_IPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/detail/framing.hpp"
#include "millrace/load/detail/transforms/affine_maps.hpp"
#include "millrace/load/transforms/affine.hpp"

namespace millrace::inline v1 {

namespace detail {

inline constexpr double largest_amount = 1e9;

inline std::string point_text(point both) { return exact_text(both.x) + "/" + exact_text(both.y); }

/// The settings that every warp has.
template <class Options>
std::string warp_text(const Options& options) {
  return concat(options.center ? ", center " + point_text(*options.center) : "", ", ",
                to_string(options.filter), ", fill ", color_text(options.fill), ")");
}

/// Checks what every warp has. A fixed amount is a range of one number.
template <class Options>
void check_warp(const Options& options, const char* step, interval degrees, interval scale = {1, 1},
                interval shear_x = {}, interval shear_y = {}) {
  check_warp_filter(options.filter, step);
  const auto [x, y] = options.center.value_or(point{});
  for (const double place : {x, y}) checked(place, -largest_amount, largest_amount, step, "center");
  check_interval(degrees, -largest_amount, largest_amount, step, "angle");
  check_interval(scale, 1e-6, 1e6, step, "scale");
  for (const interval shear : {shear_x, shear_y}) check_interval(shear, -89.9, 89.9, step, "shear");
}

}  // namespace detail

MILLRACE_INLINE affine::affine(const affine_options& options) : options_{options} {
  const auto only = [](double amount) { return interval{amount, amount}; };
  detail::check_warp(options, "affine", only(options.degrees), only(options.scale),
                     only(options.shear.x), only(options.shear.y));
  for (const double pixels : {options.translate.x, options.translate.y}) {
    detail::checked(pixels, -detail::largest_amount, detail::largest_amount, "affine", "translate");
  }
}

MILLRACE_INLINE void affine::operator()(canvas& picture) const {
  picture.warp(detail::affine_map_of(options_, picture.size()), picture.size(), options_.filter,
               options_.fill);
}

MILLRACE_INLINE std::string affine::describe() const {
  return detail::concat("affine(", detail::exact_text(options_.degrees), " degrees, translate ",
                        detail::point_text(options_.translate), ", scale ",
                        detail::exact_text(options_.scale), ", shear ",
                        detail::point_text(options_.shear), detail::warp_text(options_));
}

MILLRACE_INLINE random_affine::random_affine(const random_affine_options& options)
    : options_{options} {
  detail::check_warp(options, "random_affine", options.degrees, options.scale, options.shear_x,
                     options.shear_y);
  for (const double fraction : {options.translate.x, options.translate.y}) {
    detail::checked(fraction, 0, 1, "random_affine", "translate, a fraction of the image,");
  }
}

MILLRACE_INLINE void random_affine::operator()(canvas& picture, random_stream& random) const {
  const auto draw = [&](interval range) { return random.uniform(range.low, range.high); };
  const auto shift = [&](double share, std::size_t extent) {
    return std::rint(draw(interval::around(detail::unfused(share * static_cast<double>(extent)))));
  };
  const image_size size = picture.size();
  const affine_options drawn{.degrees = draw(options_.degrees),
                             .translate = {shift(options_.translate.x, size.width),
                                           shift(options_.translate.y, size.height)},
                             .scale = draw(options_.scale),
                             .shear = {draw(options_.shear_x), draw(options_.shear_y)},
                             .center = options_.center};
  picture.warp(detail::affine_map_of(drawn, size), size, options_.filter, options_.fill);
}

MILLRACE_INLINE std::string random_affine::describe() const {
  using detail::interval_text;
  return detail::concat("random_affine(", interval_text(options_.degrees), " degrees, translate ",
                        detail::point_text(options_.translate), ", scale ",
                        interval_text(options_.scale), ", shear ", interval_text(options_.shear_x),
                        "/", interval_text(options_.shear_y), detail::warp_text(options_));
}

MILLRACE_INLINE random_rotation::random_rotation(interval degrees, const rotation_options& options)
    : degrees_{degrees}, options_{options} {
  detail::check_warp(options, "random_rotation", degrees);
  if (options.expand && options.center) {
    detail::fail(errc::invalid_argument,
                 "random_rotation expands about the middle, so it cannot have a center too");
  }
}

MILLRACE_INLINE void random_rotation::operator()(canvas& picture, random_stream& random) const {
  const affine_map rotation = detail::rotation_map(-random.uniform(degrees_.low, degrees_.high));
  const image_size from = picture.size();
  const image_size to = options_.expand ? detail::expanded_size(from, rotation) : from;
  const auto growth = [](std::size_t after, std::size_t before) {
    return (static_cast<double>(after) - static_cast<double>(before)) / 2;
  };
  picture.warp(detail::about_center(options_.center, from, rotation,
                                    {growth(to.width, from.width), growth(to.height, from.height)}),
               to, options_.filter, options_.fill);
}

MILLRACE_INLINE std::string random_rotation::describe() const {
  return detail::concat("random_rotation(", detail::interval_text(degrees_), " degrees",
                        options_.expand ? ", expanding" : "", detail::warp_text(options_));
}

MILLRACE_INLINE scale_jitter::scale_jitter(image_size target, const scale_jitter_options& options)
    : target_{detail::checked_size(target, "scale_jitter")}, options_{options} {
  detail::check_interval(options.scale, 1e-6, 1e6, "scale_jitter", "scale");
}

MILLRACE_INLINE void scale_jitter::operator()(canvas& picture, random_stream& random) const {
  const auto real = [](std::size_t extent) { return static_cast<double>(extent); };
  const auto [width, height] = picture.size();
  const double factor =
      std::min(real(target_.width) / real(width), real(target_.height) / real(height)) *
      random.uniform(options_.scale.low, options_.scale.high);
  const auto side = [&](std::size_t extent) {
    constexpr double slack = 1e-9;  // So that a scale of 1 reaches the target.
    const double exact = detail::unfused(real(extent) * factor) + slack;
    return static_cast<std::size_t>(std::clamp(exact, 1.0, 0x1p40));
  };
  picture.resize({side(width), side(height)}, options_.filter);
}

MILLRACE_INLINE std::string scale_jitter::describe() const {
  return detail::concat("scale_jitter(", target_, ", scale ", detail::interval_text(options_.scale),
                        ", ", to_string(options_.filter), ")");
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_AFFINE_IPP
