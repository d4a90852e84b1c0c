// Random flips.
#ifndef MILLRACE_LOAD_TRANSFORMS_FLIP_HPP
#define MILLRACE_LOAD_TRANSFORMS_FLIP_HPP

#include <string>

#include "millrace/core/random.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

/// Mirrors left and right, with the given probability.
class random_flip {
 public:
  explicit random_flip(double probability = 0.5)
      : probability_{detail::checked_probability(probability, "random_flip")} {}

  void operator()(canvas& picture, random_stream& random) const {
    if (random.chance(probability_)) picture.flip_horizontally();
  }

  [[nodiscard]] std::string describe() const {
    return detail::step_text("random_flip", probability_);
  }

 private:
  double probability_;
};

/// Mirrors top and bottom, with the given probability.
class random_vertical_flip {
 public:
  explicit random_vertical_flip(double probability = 0.5)
      : probability_{detail::checked_probability(probability, "random_vertical_flip")} {}

  void operator()(canvas& picture, random_stream& random) const {
    if (random.chance(probability_)) picture.flip_vertically();
  }

  [[nodiscard]] std::string describe() const {
    return detail::step_text("random_vertical_flip", probability_);
  }

 private:
  double probability_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_FLIP_HPP
