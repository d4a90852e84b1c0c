// Solarize, posterize, autocontrast and equalize, on grey or RGB pixels with no gaps.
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

struct level_range {
  std::uint8_t low = 255;
  std::uint8_t high = 0;

  void widen(level_range other) noexcept {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

using level_ranges = std::array<level_range, 3>;

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/load/detail/transforms/tone_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

template <class... OnUse>
void solarize_pixels(const mutable_image_view& pixels, double threshold) {
  const auto lowest = static_cast<std::uint8_t>(std::ceil(threshold));
  dispatch_narrow(
      [&](auto target) { flip_and_trim(target, values_of(pixels), lowest, true, 255); });
}

template <class... OnUse>
void posterize_pixels(const mutable_image_view& pixels, int bits) {
  const auto kept = static_cast<std::uint8_t>(0xFF00 >> bits);
  dispatch_narrow([&](auto target) { flip_and_trim(target, values_of(pixels), 0, false, kept); });
}

template <class... OnUse>
void autocontrast_pixels(const mutable_image_view& pixels) {
  dispatch_narrow([&](auto target) {
    level_ranges ranges = find_ranges(target, values_of(pixels));
    if (pixels.channels() == 1) {
      ranges[0].widen(ranges[1]);
      ranges[0].widen(ranges[2]);
      ranges[1] = ranges[2] = ranges[0];
    }
    stretch_ranges(target, values_of(pixels), ranges);
  });
}

/// Each level becomes the count of those below it, in steps of a 255th of all but the highest.
inline std::array<std::uint8_t, 256> equalizing_table(const std::array<std::size_t, 256>& counts,
                                                      std::size_t pixels) noexcept {
  std::size_t highest = counts.size() - 1;
  while (counts[highest] == 0) --highest;
  const std::size_t step = (pixels - counts[highest]) / 255;
  std::array<std::uint8_t, 256> table{};
  std::size_t below = step / 2;
  for (std::size_t level = 0; level < table.size(); below += counts[level++]) {
    table[level] =
        static_cast<std::uint8_t>(step == 0 ? level : std::min<std::size_t>(below / step, 255));
  }
  return table;
}

/// In plain code, since vectors neither count nor look up 256 entries any faster.
template <std::size_t Channels>
void equalize_values(std::span<std::uint8_t> values) {
  std::array<std::array<std::size_t, 256>, Channels> counts{};
  for (std::size_t at = 0; at < values.size(); at += Channels) {
#pragma GCC unroll 3
    for (std::size_t channel = 0; channel < Channels; ++channel) {
      ++counts[channel][values[at + channel]];
    }
  }
  std::array<std::array<std::uint8_t, 256>, Channels> tables{};
  for (std::size_t channel = 0; channel < Channels; ++channel) {
    tables[channel] = equalizing_table(counts[channel], values.size() / Channels);
  }
  for (std::size_t at = 0; at < values.size(); at += Channels) {
#pragma GCC unroll 3
    for (std::size_t channel = 0; channel < Channels; ++channel) {
      values[at + channel] = tables[channel][values[at + channel]];
    }
  }
}

template <class... OnUse>
void equalize_pixels(const mutable_image_view& pixels) {
  if (pixels.channels() == 1) return equalize_values<1>(values_of(pixels));
  equalize_values<3>(values_of(pixels));
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_TONE_HPP
