// Random erasing (Zhong and others, 2020).
#ifndef MILLRACE_LOAD_TRANSFORMS_ERASE_HPP
#define MILLRACE_LOAD_TRANSFORMS_ERASE_HPP

#include <cstddef>
#include <string>

#include "millrace/load/transform.hpp"
#include "millrace/load/transforms/normalize.hpp"

namespace millrace::inline v1 {

struct random_erasing_options {
  double probability = 0.5;
  interval scale = {0.02, 0.33};  ///< The block's share of the area.
  interval ratio = {0.3, 3.3};    ///< Its height over its width, whose logarithm is drawn.
  per_channel value = 0;          ///< Levels before `normalize`, and its own units after it.
  bool noise = false;  ///< In place of `value`: any level, or after `normalize` a standard normal.
};

/// torchvision's RandomErasing. It may come before `normalize` or, as in torchvision's recipes,
/// after it, where 0 is the mean colour. Masks, boxes and points stay as they are.
class random_erasing {
 public:
  explicit random_erasing(const random_erasing_options& options = {});

  void operator()(canvas& picture, random_stream& random) const;

  /// Erases in the dense floats of an image. If `later` is given, the image has already been
  /// through that `normalize`, which comes after this step, so the erased values are normalised
  /// too.
  void erase(float* values, image_size size, std::size_t channels, layout order,
             random_stream& random, const normalize* later = nullptr) const;

  [[nodiscard]] std::string describe() const;

 private:
  /// Empty if chance says no, or if ten draws do not fit.
  [[nodiscard]] rectangle draw(image_size outer, random_stream& random) const;

  random_erasing_options options_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_ERASE_HPP
