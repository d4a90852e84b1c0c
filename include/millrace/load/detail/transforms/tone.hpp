// torchvision's solarize, posterize, autocontrast and equalize, on contiguous grey or RGB pixels.
#ifndef MILLRACE_LOAD_DETAIL_TRANSFORMS_TONE_HPP
#define MILLRACE_LOAD_DETAIL_TRANSFORMS_TONE_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/simd.hpp"
#include "millrace/load/detail/transforms/adjust.hpp"

namespace millrace::inline v1::detail {

struct channel_range {
  std::uint8_t low = 255;
  std::uint8_t high = 0;

  void widen(channel_range other) noexcept {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

using channel_ranges = std::array<channel_range, 3>;

using lookup_table = std::array<std::uint8_t, 256>;

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/load/detail/transforms/tone_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

inline void solarize_pixels(const mutable_image_view& pixels, double threshold) {
  const auto lowest = static_cast<std::uint8_t>(std::ceil(threshold));
  dispatch_narrow(
      [&](auto target) { solarize_and_mask(target, values_of(pixels), lowest, true, 255); });
}

inline void posterize_pixels(const mutable_image_view& pixels, int bits) {
  const auto kept = static_cast<std::uint8_t>(0xFF00 >> bits);
  dispatch_narrow(
      [&](auto target) { solarize_and_mask(target, values_of(pixels), 0, false, kept); });
}

inline void autocontrast_pixels(const mutable_image_view& pixels) {
  dispatch_narrow([&](auto target) {
    channel_ranges ranges = find_channel_ranges(target, values_of(pixels));
    if (pixels.channels() == 1) {
      ranges[0].widen(ranges[1]);
      ranges[0].widen(ranges[2]);
      ranges[1] = ranges[2] = ranges[0];
    }
    stretch_to_full_range(target, values_of(pixels), ranges);
  });
}

/// Pillow's lookup table: the cumulative histogram, scaled so that the pixels below the highest
/// occupied bin span 0 to 255.
inline lookup_table equalization_table(const std::array<std::size_t, 256>& counts,
                                       std::size_t pixels) noexcept {
  std::size_t highest = counts.size() - 1;
  while (counts[highest] == 0) --highest;
  const std::size_t step = (pixels - counts[highest]) / 255;
  lookup_table table{};
  std::size_t below = step / 2;
  for (std::size_t value = 0; value < table.size(); below += counts[value++]) {
    table[value] =
        static_cast<std::uint8_t>(step == 0 ? value : std::min<std::size_t>(below / step, 255));
  }
  return table;
}

/// The counting is scalar, since no instruction adds to several bins that may be the same one.
template <std::size_t Channels>
void equalize_values(std::span<std::uint8_t> values) {
  std::array<std::array<std::size_t, 256>, Channels> counts{};
  for (std::size_t at = 0; at < values.size(); at += Channels) {
#pragma GCC unroll 3
    for (std::size_t channel = 0; channel < Channels; ++channel) {
      ++counts[channel][values[at + channel]];
    }
  }
  std::array<lookup_table, Channels> tables{};
  for (std::size_t channel = 0; channel < Channels; ++channel) {
    tables[channel] = equalization_table(counts[channel], values.size() / Channels);
  }
  std::size_t at = dispatch([&](auto target) { return look_up_vectors(target, values, tables); });
  for (; at < values.size(); at += Channels) {
#pragma GCC unroll 3
    for (std::size_t channel = 0; channel < Channels; ++channel) {
      values[at + channel] = tables[channel][values[at + channel]];
    }
  }
}

inline void equalize_pixels(const mutable_image_view& pixels) {
  if (pixels.channels() == 1) return equalize_values<1>(values_of(pixels));
  equalize_values<3>(values_of(pixels));
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_TONE_HPP
