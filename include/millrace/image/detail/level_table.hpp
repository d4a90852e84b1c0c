// What normalising makes of each level of each channel.
#ifndef MILLRACE_IMAGE_DETAIL_LEVEL_TABLE_HPP
#define MILLRACE_IMAGE_DETAIL_LEVEL_TABLE_HPP

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace millrace::inline v1::detail {

/// A reciprocal as the sum of two floats. A multiplication and a fused one then round as the
/// division does for nearly every dividend, and take a fraction of its time.
struct reciprocal {
  constexpr explicit reciprocal(float divisor = 1) noexcept
      : high{1 / divisor}, low{static_cast<float>(1 / double{divisor} - double{high})} {}

  [[nodiscard]] float times(float dividend) const noexcept {
    return std::fma(dividend, high, dividend * low);
  }

  float high;
  float low;
};

/// `(level / top - mean) / stddev`, rounded after each operation.
struct level_table {
  static constexpr float top_level = 255;

  void set(std::size_t channel, float mean, float stddev, float top = top_level) noexcept {
    means[channel] = mean;
    scales[channel] = reciprocal{stddev};
    for (std::size_t level = 0; level < values[channel].size(); ++level) {
      const auto real = static_cast<float>(level);
      const float value = values[channel][level] = (real / top - mean) / stddev;
      const float computed = scales[channel].times(reciprocal{top_level}.times(real) - mean);
      computable &= std::bit_cast<std::uint32_t>(computed) == std::bit_cast<std::uint32_t>(value);
    }
  }

  std::array<std::array<float, 256>, 3> values{};
  std::array<float, 3> means{};
  std::array<reciprocal, 3> scales;
  bool computable = true;  ///< Whether reciprocals give every one of `values`, bit for bit.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_LEVEL_TABLE_HPP
