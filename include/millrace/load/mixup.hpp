// Mixup (Zhang and others, 2018): the step of a pipeline that blends the images of a batch.
#ifndef MILLRACE_LOAD_MIXUP_HPP
#define MILLRACE_LOAD_MIXUP_HPP

#include <string>

#include "millrace/core/error.hpp"

namespace millrace::inline v1 {

/// As torchvision's MixUp: with one weight w from Beta(alpha, alpha) for the batch, each image
/// becomes w times itself plus 1 - w times the one before it. The batch gives w and both labels.
/// It comes last in a pipeline.
class mixup {
 public:
  explicit mixup(double alpha = 1) : alpha_{alpha} {
    if (!(alpha >= 1e-6 && alpha <= 1e6)) {
      detail::fail(errc::invalid_argument, "mixup's alpha must be from 1e-6 to 1e6, not ", alpha);
    }
  }

  [[nodiscard]] double alpha() const noexcept { return alpha_; }

  [[nodiscard]] std::string describe() const { return detail::concat("mixup(", alpha_, ")"); }

 private:
  double alpha_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_MIXUP_HPP
