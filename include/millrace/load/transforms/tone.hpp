// torchvision's invert, solarize, posterize, autocontrast and equalize. To run one with a
// probability, as RandomSolarize does, put it in a `random_apply`.
#ifndef MILLRACE_LOAD_TRANSFORMS_TONE_HPP
#define MILLRACE_LOAD_TRANSFORMS_TONE_HPP

#include <string>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

/// Each value becomes `255 - value`.
struct invert {
  void operator()(canvas& picture) const;

  [[nodiscard]] static std::string describe() { return "invert"; }
};

/// Inverts the values at or above `threshold`, which is from 0 to 255.
class solarize {
 public:
  explicit solarize(double threshold = 128)
      : threshold_{detail::checked(threshold, 0, 255, "solarize", "threshold")} {}

  void operator()(canvas& picture) const;

  [[nodiscard]] std::string describe() const { return detail::step_text("solarize", threshold_); }

 private:
  double threshold_;
};

/// Keeps the highest `bits` of each value, from 0 to 8.
class posterize {
 public:
  explicit posterize(int bits) : bits_{bits} { detail::checked(bits, 0, 8, "posterize", "bits"); }

  void operator()(canvas& picture) const;

  [[nodiscard]] std::string describe() const { return detail::step_text("posterize", bits_); }

 private:
  int bits_;
};

/// Stretches each channel to reach from 0 to 255.
struct autocontrast {
  void operator()(canvas& picture) const;

  [[nodiscard]] static std::string describe() { return "autocontrast"; }
};

/// Flattens each channel's histogram.
struct equalize {
  void operator()(canvas& picture) const;

  [[nodiscard]] static std::string describe() { return "equalize"; }
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_TONE_HPP
