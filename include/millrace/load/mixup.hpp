// Mixup (Zhang and others, 2018) and CutMix (Yun and others, 2019): the steps of a pipeline that
// mix the images of a batch. One of them may come last.
#ifndef MILLRACE_LOAD_MIXUP_HPP
#define MILLRACE_LOAD_MIXUP_HPP

#include <string>

#include "millrace/core/error.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

/// As torchvision's MixUp: with one weight w from Beta(alpha, alpha) for the batch, each image
/// becomes w times itself plus 1 - w times the one before it. The batch gives w and both labels.
class mixup {
 public:
  explicit mixup(double alpha = 1) : alpha_{detail::checked(alpha, 1e-6, 1e6, "mixup", "alpha")} {}

  [[nodiscard]] double alpha() const noexcept { return alpha_; }

  [[nodiscard]] std::string describe() const { return detail::concat("mixup(", alpha_, ")"); }

 private:
  double alpha_;
};

/// As torchvision's CutMix: one rectangle of each image, and of its mask, comes from the one before
/// it. The batch's weight is the fraction of the area that is kept. Records with boxes or points
/// are refused.
class cutmix {
 public:
  explicit cutmix(double alpha = 1)
      : alpha_{detail::checked(alpha, 1e-6, 1e6, "cutmix", "alpha")} {}

  [[nodiscard]] double alpha() const noexcept { return alpha_; }

  [[nodiscard]] std::string describe() const { return detail::concat("cutmix(", alpha_, ")"); }

 private:
  double alpha_;
};

/// torchvision's RandomChoice of MixUp and CutMix, drawn for each batch.
class mixup_or_cutmix {
 public:
  explicit mixup_or_cutmix(mixup blend = mixup{0.2}, cutmix cut = cutmix{},
                           double cutmix_probability = 0.5)
      : blend_{blend},
        cut_{cut},
        cutmix_probability_{detail::checked_probability(cutmix_probability, "mixup_or_cutmix")} {}

  [[nodiscard]] const mixup& blend() const noexcept { return blend_; }
  [[nodiscard]] const cutmix& cut() const noexcept { return cut_; }
  [[nodiscard]] double cutmix_probability() const noexcept { return cutmix_probability_; }

  [[nodiscard]] std::string describe() const;

 private:
  mixup blend_;
  cutmix cut_;
  double cutmix_probability_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_MIXUP_HPP
