// The definitions behind tone.hpp, blur.hpp and auto_augment.hpp.
#ifndef MILLRACE_LOAD_TRANSFORMS_PIXELS_IPP
#define MILLRACE_LOAD_TRANSFORMS_PIXELS_IPP

#include <cmath>
#include <cstddef>
#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/detail/framing.hpp"
#include "millrace/load/detail/transforms/operations.hpp"
#include "millrace/load/transforms/auto_augment.hpp"
#include "millrace/load/transforms/blur.hpp"
#include "millrace/load/transforms/tone.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE void invert::operator()(canvas& picture) const {
  detail::solarize_pixels(picture.pixels(), 0);
}

MILLRACE_INLINE void solarize::operator()(canvas& picture) const {
  detail::solarize_pixels(picture.pixels(), threshold_);
}

MILLRACE_INLINE void posterize::operator()(canvas& picture) const {
  detail::posterize_pixels(picture.pixels(), bits_);
}

MILLRACE_INLINE void autocontrast::operator()(canvas& picture) const {
  detail::autocontrast_pixels(picture.pixels());
}

MILLRACE_INLINE void equalize::operator()(canvas& picture) const {
  detail::equalize_pixels(picture.pixels());
}

MILLRACE_INLINE gaussian_blur::gaussian_blur(const gaussian_blur_options& options)
    : options_{options} {
  const bool derived = options.kernel == image_size{};
  constexpr double widest_sigma = (detail::max_blur_kernel - 1) / 6.0;
  detail::check_interval(options.sigma, 1e-6, derived ? widest_sigma : 1e6, "gaussian_blur",
                         "sigma");
  if (derived)
    options_.kernel = 2 * static_cast<std::size_t>(std::ceil(3 * options.sigma.high)) + 1;
  for (const std::size_t side : {options_.kernel.width, options_.kernel.height}) {
    if (side % 2 == 1 && side <= detail::max_blur_kernel) continue;
    detail::fail(errc::invalid_argument, "gaussian_blur needs a kernel whose sides are odd and at ",
                 "most ", detail::max_blur_kernel, ", not ", options_.kernel);
  }
}

MILLRACE_INLINE void gaussian_blur::operator()(canvas& picture, random_stream& random) const {
  const double sigma = random.uniform(options_.sigma.low, options_.sigma.high);
  detail::blur_pixels(picture.pixels(), sigma, options_.kernel);
}

MILLRACE_INLINE std::string gaussian_blur::describe() const {
  return detail::concat("gaussian_blur(sigma ", detail::interval_text(options_.sigma), ", kernel ",
                        options_.kernel, ")");
}

MILLRACE_INLINE void sharpness::operator()(canvas& picture) const {
  detail::sharpen_pixels(picture.pixels(), factor_);
}

namespace detail {

inline void check_auto_augment(const auto_augment_options& options, const char* owner) {
  check_warp_filter(options.filter, owner);
  if (options.bins >= 2) return;
  fail(errc::invalid_argument, owner, " needs at least 2 bins, not ", options.bins);
}

inline std::string auto_augment_text(const auto_augment_options& options) {
  return concat(options.bins, " bins, ", to_string(options.filter), ", fill ",
                color_text(options.fill), ")");
}

}  // namespace detail

MILLRACE_INLINE rand_augment::rand_augment(std::size_t operations, std::size_t magnitude,
                                           const auto_augment_options& options)
    : operations_{operations}, magnitude_{magnitude}, options_{options} {
  detail::check_auto_augment(options, "rand_augment");
  if (magnitude < options.bins) return;
  detail::fail(errc::invalid_argument, "rand_augment needs a magnitude from 0 to ",
               options.bins - 1, ", not ", magnitude);
}

MILLRACE_INLINE void rand_augment::operator()(canvas& picture, random_stream& random) const {
  const auto shift = [](std::size_t extent) { return 150.0 / 331 * static_cast<double>(extent); };
  const detail::largest_magnitudes most{
      .shear = 0.3,
      .translate = {shift(picture.size().width), shift(picture.size().height)},
      .degrees = 30,
      .factor = 0.9,
      .dropped_bits = 4};
  for (std::size_t done = 0; done < operations_; ++done) {
    detail::apply_random_operation(picture, random, magnitude_, most, options_);
  }
}

MILLRACE_INLINE std::string rand_augment::describe() const {
  return detail::concat("rand_augment(", operations_, " at magnitude ", magnitude_, " of ",
                        detail::auto_augment_text(options_));
}

MILLRACE_INLINE trivial_augment_wide::trivial_augment_wide(const auto_augment_options& options)
    : options_{options} {
  detail::check_auto_augment(options, "trivial_augment_wide");
}

MILLRACE_INLINE void trivial_augment_wide::operator()(canvas& picture,
                                                      random_stream& random) const {
  constexpr detail::largest_magnitudes most{
      .shear = 0.99, .translate = {32, 32}, .degrees = 135, .factor = 0.99, .dropped_bits = 6};
  const std::size_t bin = random.below(options_.bins);
  detail::apply_random_operation(picture, random, bin, most, options_);
}

MILLRACE_INLINE std::string trivial_augment_wide::describe() const {
  return "trivial_augment_wide(" + detail::auto_augment_text(options_);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_PIXELS_IPP
