// The steps that turn an image's values into floats.
#ifndef MILLRACE_LOAD_TRANSFORMS_NORMALIZE_HPP
#define MILLRACE_LOAD_TRANSFORMS_NORMALIZE_HPP

#include <array>
#include <string>
#include <vector>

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
///
/// A raster of uint16 is divided by 65535, and one of floats by nothing. Without `scale` no image
/// is divided, and the mean and stddev are in its own units.
class normalize {
 public:
  normalize(const per_channel& mean, const per_channel& stddev, bool scale = true);

  /// For a raster: each has one number, or one for each channel.
  static normalize bands(const std::vector<float>& mean, const std::vector<float>& stddev,
                         bool scale = true);

  static normalize imagenet() { return {{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}}; }

  /// Of the first three channels.
  [[nodiscard]] const per_channel& mean() const noexcept { return mean_; }
  [[nodiscard]] const per_channel& stddev() const noexcept { return stddev_; }
  [[nodiscard]] bool scales() const noexcept { return scale_; }

  [[nodiscard]] std::string describe() const;

 private:
  friend detail::runtime_pipeline;

  void set(const std::vector<float>& mean, const std::vector<float>& stddev);

  /// Writes the values of `picture`, normalised.
  void write(canvas& picture, float* out, layout order) const;

  std::vector<detail::band_statistics> statistics_;  // One if all are the same.
  bool scale_;
  per_channel mean_ = 0;
  per_channel stddev_ = 1;
  detail::level_table table_;
};

/// torchvision's ToTensor: `value / 255`. `random_erasing` and then a `normalize` may follow it.
struct to_float : normalize {
  to_float() : to_float{true} {}
  explicit to_float(bool scale) : normalize{0, 1, scale} {}
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_NORMALIZE_HPP
