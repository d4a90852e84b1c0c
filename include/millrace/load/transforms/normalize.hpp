// The step that turns levels into floats.
#ifndef MILLRACE_LOAD_TRANSFORMS_NORMALIZE_HPP
#define MILLRACE_LOAD_TRANSFORMS_NORMALIZE_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <string>

#include "millrace/image/canvas.hpp"
#include "millrace/load/transform.hpp"

namespace millrace::inline v1 {

template <class... Steps>
class pipeline;

/// A number for red, green and blue. One number means every channel.
struct per_channel {
  std::array<float, 3> values;

  constexpr per_channel(float all) noexcept : values{all, all, all} {}
  constexpr per_channel(float red, float green, float blue) noexcept : values{red, green, blue} {}
  constexpr per_channel(const std::array<float, 3>& each) noexcept : values{each} {}

  friend bool operator==(const per_channel&, const per_channel&) = default;
};

/// `(level / 255 - mean) / stddev` as float32, with the same bits as torchvision's ToTensor and
/// Normalize. `normalize{0, 1}` only scales.
class normalize {
 public:
  normalize(const per_channel& mean, const per_channel& stddev) : mean_{mean}, stddev_{stddev} {
    for (std::size_t channel = 0; channel < mean.values.size(); ++channel) {
      const float shift = mean.values[channel];
      const float spread = stddev.values[channel];
      if (!std::isfinite(shift) || !std::isfinite(spread) || spread <= 0) {
        detail::fail(errc::invalid_argument, "normalize needs a finite mean and a stddev above 0, ",
                     "not ", shift, " and ", spread);
      }
      table_.set(channel, shift, spread);
    }
  }

  static normalize imagenet() { return {{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}}; }

  [[nodiscard]] const per_channel& mean() const noexcept { return mean_; }
  [[nodiscard]] const per_channel& stddev() const noexcept { return stddev_; }

  [[nodiscard]] std::string describe() const {
    const auto text = [](const per_channel& numbers) {
      const auto& [red, green, blue] = numbers.values;
      using detail::exact_text;
      return exact_text(red) + "/" + exact_text(green) + "/" + exact_text(blue);
    };
    return "normalize(mean " + text(mean_) + ", stddev " + text(stddev_) + ")";
  }

 private:
  template <class... Steps>
  friend class pipeline;

  /// Writes the values of `picture`, normalised.
  void write(canvas& picture, float* out, layout order) const {
    if (picture.channels() == 1 && (mean_ != mean_.values[0] || stddev_ != stddev_.values[0])) {
      detail::fail(errc::mismatch, describe(), " is for 3 channels, but the image has 1; give it ",
                   "one mean and one stddev, or load 3 channels");
    }
    picture.write(out, order, table_);
  }

  per_channel mean_;
  per_channel stddev_;
  detail::level_table table_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_TRANSFORMS_NORMALIZE_HPP
