// Random picks among torchvision's fourteen operations: identity, two shears, two translations,
// rotation, brightness, saturation, contrast, sharpness, posterize, solarize, autocontrast and
// equalize.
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

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_AUTO_AUGMENT_HPP
