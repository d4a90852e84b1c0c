// The steps that turn uint8 values into floats.
#ifndef MILLRACE_LOAD_TRANSFORMS_NORMALIZE_HPP
#define MILLRACE_LOAD_TRANSFORMS_NORMALIZE_HPP

#include <array>
#include <string>

#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/level_table.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

/// A number for red, green and blue. One number means every channel.
struct per_channel {
  std::array<float, 3> values;

  constexpr per_channel(float all) noexcept : values{all, all, all} {}
  constexpr per_channel(float red, float green, float blue) noexcept : values{red, green, blue} {}
  constexpr per_channel(const std::array<float, 3>& each) noexcept : values{each} {}

  friend bool operator==(const per_channel&, const per_channel&) = default;
};

/// `(value / 255 - mean) / stddev` as float32, with the same bits as torchvision's ToTensor and
/// Normalize. A mean and stddev on the scale of 0 to 255 are refused.
class normalize {
 public:
  normalize(const per_channel& mean, const per_channel& stddev);

  static normalize imagenet() { return {{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}}; }

  [[nodiscard]] const per_channel& mean() const noexcept { return mean_; }
  [[nodiscard]] const per_channel& stddev() const noexcept { return stddev_; }

  [[nodiscard]] std::string describe() const;

 private:
  friend detail::runtime_pipeline;

  /// Writes the values of `picture`, normalised.
  void write(canvas& picture, float* out, layout order) const;

  per_channel mean_;
  per_channel stddev_;
  detail::level_table table_;
};

/// torchvision's ToTensor: `value / 255`. `random_erasing` and then a `normalize` may follow it.
struct to_float : normalize {
  to_float() : normalize{0, 1} {}
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_NORMALIZE_HPP
