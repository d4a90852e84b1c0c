// torchvision's gaussian_blur and adjust_sharpness, in fixed point, on contiguous pixels.
#ifndef MILLRACE_LOAD_DETAIL_TRANSFORMS_BLUR_HPP
#define MILLRACE_LOAD_DETAIL_TRANSFORMS_BLUR_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/image/detail/padding.hpp"
#include "millrace/load/detail/transforms/adjust.hpp"
#include "millrace/load/detail/transforms/portable_math.hpp"

namespace millrace::inline v1::detail {

/// Fractional bits while blurring: the most for which the sum of two values fits in an int16.
inline constexpr int blur_bits = 6;
/// Each pair of taps adds a rounding error of half a fractional unit. With a larger kernel, the
/// errors could sum to more than 1 in the uint8 result.
inline constexpr std::size_t max_blur_kernel = 127;

/// The inputs at one distance to either side of the centre, and their common weight in Q15.
struct tap_pair {
  const std::int16_t* before;
  const std::int16_t* after;
  std::int16_t weight;
};

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/load/detail/transforms/blur_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// A one-dimensional Gaussian kernel, from its centre outwards. Taps that round to 0 are dropped.
class gaussian_taps {
 public:
  gaussian_taps(double sigma, std::size_t kernel) {
    std::array<double, max_blur_kernel / 2 + 1> weights{0.5};  // The centre counts twice.
    double sum = weights[0];
    for (; count_ <= kernel / 2 && static_cast<double>(count_) < 5 * sigma; ++count_) {
      const double distance = static_cast<double>(count_) / sigma;
      sum += weights[count_] = portable_exp(-distance * distance / 2);
    }
    long rest = 1 << 14;
    for (std::size_t tap = 1; tap < count_; ++tap) {
      taps_[tap].weight = static_cast<std::int16_t>(std::lround(weights[tap] / sum * (1 << 14)));
      rest -= taps_[tap].weight;
    }
    taps_[0].weight = static_cast<std::int16_t>(rest);
    while (taps_[count_ - 1].weight == 0) --count_;
  }

  [[nodiscard]] std::size_t radius() const noexcept { return count_ - 1; }

  /// Points the taps at their inputs. `row_at(offset)` gives those at `offset` from the outputs.
  template <class RowAt>
  std::span<const tap_pair> over(const RowAt& row_at) noexcept {
    for (std::size_t tap = 0; tap < count_; ++tap) {
      taps_[tap].before = row_at(-static_cast<std::ptrdiff_t>(tap));
      taps_[tap].after = row_at(static_cast<std::ptrdiff_t>(tap));
    }
    return {taps_.data(), count_};
  }

 private:
  std::array<tap_pair, max_blur_kernel / 2 + 1> taps_{};
  std::size_t count_ = 1;
};

/// The index that `place` reads among `extent` pixels with reflect padding (edges not repeated).
inline std::size_t reflected_index(std::ptrdiff_t place, std::size_t extent) noexcept {
  const auto distance = static_cast<std::size_t>(place < 0 ? -place : place);
  return distance < extent ? distance : padding_source(distance, extent, padding_mode::reflect);
}

/// Separable and in place: a horizontal pass into a ring of rows, then a vertical pass from it.
inline void blur_pixels(const mutable_image_view& pixels, double sigma, image_size kernel) {
  gaussian_taps across{sigma, kernel.width};
  gaussian_taps down{sigma, kernel.height};
  const std::size_t channels = pixels.channels();
  const std::size_t count = pixels.row_bytes();
  const std::size_t margin = across.radius() * channels;
  const std::size_t pitch = round_up(count, 32);
  const std::size_t padded = round_up(pitch + 2 * margin, 32);
  const std::size_t ring_rows = std::min(2 * down.radius() + 1, pixels.height());
  thread_scratch<tap_pair> memory;
  auto* const ring = memory.reserve<std::int16_t>(ring_rows * pitch + 2 * padded);
  std::int16_t* const words = ring + ring_rows * pitch;
  auto* const bytes = reinterpret_cast<std::uint8_t*>(words + padded);
  std::fill_n(bytes, padded, 0);
  const auto along_row = across.over([&](std::ptrdiff_t offset) {
    return words + margin + offset * static_cast<std::ptrdiff_t>(channels);
  });

  const auto blur_across = [&](std::size_t y) {
    std::copy_n(pixels.at(0, y), count, bytes + margin);
    for (std::size_t out = 1; out <= across.radius(); ++out) {
      const std::size_t from = reflected_index(static_cast<std::ptrdiff_t>(out), pixels.width());
      std::copy_n(pixels.at(from, y), channels, bytes + margin - out * channels);
      std::copy_n(pixels.at(pixels.width() - 1 - from, y), channels,
                  bytes + margin + count + (out - 1) * channels);
    }
    dispatch_narrow([&](auto target) {
      to_fixed_point(target, bytes, padded, words);
      sum_symmetric_taps(target, along_row, count, ring + y % ring_rows * pitch);
    });
  };
  std::size_t next = 0;
  for (std::size_t y = 0; y < pixels.height(); ++y) {
    for (; next < std::min(y + down.radius() + 1, pixels.height()); ++next) blur_across(next);
    const auto rows = down.over([&](std::ptrdiff_t offset) {
      const std::size_t row =
          reflected_index(static_cast<std::ptrdiff_t>(y) + offset, pixels.height());
      return ring + row % ring_rows * pitch;
    });
    dispatch_narrow([&](auto target) {
      sum_symmetric_taps(target, rows, count, words);
      from_fixed_point(target, words, count, bytes);
    });
    std::copy_n(bytes, count, pixels.at(0, y));
  }
}

/// Blends the image with a smoothed copy. As in torchvision, the border pixels stay as they are.
inline void sharpen_pixels(const mutable_image_view& pixels, double factor) {
  if (pixels.width() <= 2 || pixels.height() <= 2) return;
  const std::size_t step = pixels.channels();
  const std::size_t pitch = pixels.row_bytes();
  const std::span<std::uint8_t> values = values_of(pixels);
  thread_scratch<tap_pair> memory;
  auto* const before = memory.reserve<std::uint8_t>(values.size() + pitch + 2 * cache_line);
  std::uint8_t* const row = before + values.size() + cache_line;
  std::fill_n(std::copy(values.begin(), values.end(), before), cache_line, 0);
  for (std::size_t y = 1; y + 1 < pixels.height(); ++y) {
    dispatch_narrow([&](auto target) {
      sharpen_row(target, before + y * pitch + step, pitch, step, pitch - 2 * step,
                  blend_factor(factor), row);
    });
    std::copy_n(row, pitch - 2 * step, pixels.at(1, y));
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_BLUR_HPP
