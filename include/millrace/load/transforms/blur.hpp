// Blurring and sharpening, with torchvision's meaning.
#ifndef MILLRACE_LOAD_TRANSFORMS_BLUR_HPP
#define MILLRACE_LOAD_TRANSFORMS_BLUR_HPP

#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

struct gaussian_blur_options {
  interval sigma = {0.1, 2};  ///< In pixels. One draw serves both axes.
  image_size kernel = {};     ///< Odd, and at most 127. By default its radius is three sigmas.
};

/// torchvision's GaussianBlur. The edges get reflect padding.
class gaussian_blur {
 public:
  explicit gaussian_blur(const gaussian_blur_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  gaussian_blur_options options_;
};

/// torchvision's `adjust_sharpness`: 0 smooths, 1 changes nothing, and more sharpens.
class sharpness {
 public:
  explicit sharpness(double factor)
      : factor_{detail::checked(factor, 0, 1e6, "sharpness", "factor")} {}

  void operator()(canvas& picture) const;

  [[nodiscard]] std::string describe() const { return detail::step_text("sharpness", factor_); }

 private:
  double factor_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_BLUR_HPP
