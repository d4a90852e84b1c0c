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
  interval scale = {0.02, 0.33};  ///< The rectangle's fraction of the image's area.
  interval ratio = {0.3, 3.3};    ///< Its height over its width, drawn log-uniformly.
  per_channel value = 0;          ///< In the units of the image where the step stands.
  bool noise = false;  ///< In place of `value`: uniform on uint8, standard normal on floats.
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
  /// The rectangle to erase. Empty if the step is skipped, or if ten draws do not fit.
  [[nodiscard]] rectangle draw(image_size outer, random_stream& random) const;

  random_erasing_options options_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_ERASE_HPP
