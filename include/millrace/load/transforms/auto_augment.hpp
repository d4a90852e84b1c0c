// Random picks among torchvision's operations: two shears, two translations, rotation, brightness,
// saturation, contrast, sharpness, posterize, solarize, autocontrast, equalize and invert.
#ifndef MILLRACE_LOAD_TRANSFORMS_AUTO_AUGMENT_HPP
#define MILLRACE_LOAD_TRANSFORMS_AUTO_AUGMENT_HPP

#include <cstddef>
#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

struct auto_augment_options {
  std::size_t bins = 31;                                ///< torchvision's `num_magnitude_bins`.
  millrace::filter filter = millrace::filter::nearest;  ///< Or `bilinear`.
  color fill{};
};

/// RandAugment (Cubuk and others, 2020): `operations` picks, each at `magnitude`.
class rand_augment {
 public:
  explicit rand_augment(std::size_t operations = 2, std::size_t magnitude = 9,
                        const auto_augment_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  std::size_t operations_;
  std::size_t magnitude_;
  auto_augment_options options_;
};

/// TrivialAugmentWide (Müller and Hutter, 2021): one pick, at a random magnitude of a wider range.
class trivial_augment_wide {
 public:
  explicit trivial_augment_wide(const auto_augment_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  auto_augment_options options_;
};

/// The dataset on which a policy was searched for.
enum class auto_augment_policy { imagenet, cifar10, svhn };

constexpr const char* to_string(auto_augment_policy policy) noexcept {
  constexpr const char* names[] = {"imagenet", "cifar10", "svhn"};
  return names[static_cast<std::size_t>(policy)];
}

struct auto_augment_policy_options {
  millrace::filter filter = millrace::filter::nearest;  ///< Or `bilinear`.
  color fill{};
};

/// AutoAugment (Cubuk and others, 2019): one of the policy's 25 pairs of operations.
class auto_augment {
 public:
  explicit auto_augment(auto_augment_policy policy = auto_augment_policy::imagenet,
                        const auto_augment_policy_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  auto_augment_policy policy_;
  auto_augment_options options_;
};

struct aug_mix_options {
  std::size_t severity = 3;       ///< From 1 to 10.
  std::size_t mixture_width = 3;  ///< The number of chains, at most 64.
  std::size_t chain_depth = 0;    ///< The operations in a chain. 0 draws from 1 to 3.
  double alpha = 1;               ///< Of the Beta and Dirichlet distributions of the weights.
  bool all_operations = true;     ///< If false, no brightness, saturation, contrast or sharpness.
  millrace::filter filter = millrace::filter::bilinear;  ///< Or `nearest`.
  color fill{};
};

/// AugMix (Hendrycks and others, 2020): blends the image with the results of several chains of
/// operations. No target could follow a blend of shifted copies, so on an image that has a mask,
/// boxes or points, the chains pick only among the operations that move no pixel.
class aug_mix {
 public:
  explicit aug_mix(const aug_mix_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  [[nodiscard]] std::string describe() const;

 private:
  void run_chain(canvas& chain, bool may_move, random_stream& random) const;

  aug_mix_options options_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_AUTO_AUGMENT_HPP
