// The definitions behind tone.hpp and blur.hpp.
#ifndef MILLRACE_LOAD_TRANSFORMS_PIXELS_IPP
#define MILLRACE_LOAD_TRANSFORMS_PIXELS_IPP

#include <cmath>
#include <cstddef>
#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/load/detail/transforms/blur.hpp"
#include "millrace/load/detail/transforms/tone.hpp"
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

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_PIXELS_IPP
