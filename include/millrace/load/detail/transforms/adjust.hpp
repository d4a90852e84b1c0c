// The four adjustments of colour jitter, in integers, on grey or RGB pixels with no gaps.
#ifndef MILLRACE_LOAD_DETAIL_TRANSFORMS_ADJUST_HPP
#define MILLRACE_LOAD_DETAIL_TRANSFORMS_ADJUST_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "millrace/core/detail/simd.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

inline constexpr int stretch_bits = 14;

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/load/detail/transforms/adjust_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// A factor in fixed point. Beyond 256 every level that moves at all is clamped anyway.
inline int stretch_factor(double factor) noexcept {
  return static_cast<int>(std::min(factor, 256.0) * (1 << stretch_bits));
}

inline std::span<std::uint8_t> values_of(const mutable_image_view& pixels) noexcept {
  return {pixels.data(), pixels.row_bytes() * pixels.height()};
}

inline int mean_luma(const mutable_image_view& pixels) noexcept {
  const auto values = values_of(pixels);
  std::size_t sum = 0;
  if (pixels.channels() == 1) {
    sum = std::accumulate(values.begin(), values.end(), sum);
  } else {
    for (std::size_t i = 0; i < values.size(); i += 3) {
      sum += color{values[i], values[i + 1], values[i + 2]}.luma();
    }
  }
  const std::size_t count = pixels.size().area();
  return static_cast<int>((sum + count / 2) / count);
}

inline void adjust_brightness(const mutable_image_view& pixels, double factor) {
  dispatch(
      [&](auto target) { stretch_levels(target, values_of(pixels), 0, stretch_factor(factor)); });
}

inline void adjust_contrast(const mutable_image_view& pixels, double factor) {
  const int mean = mean_luma(pixels);
  dispatch([&](auto target) {
    stretch_levels(target, values_of(pixels), mean, stretch_factor(factor));
  });
}

inline void adjust_saturation(const mutable_image_view& pixels, double factor) {
  if (pixels.channels() == 1) return;
  dispatch([&](auto target) { stretch_chroma(target, values_of(pixels), stretch_factor(factor)); });
}

/// `turns` is a share of the circle.
inline void adjust_hue(const mutable_image_view& pixels, double turns) {
  if (pixels.channels() == 1) return;
  const auto sides = static_cast<int>((turns - std::floor(turns)) * (6 << 16));
  dispatch([&](auto target) { turn_hue(target, values_of(pixels), sides); });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_ADJUST_HPP
