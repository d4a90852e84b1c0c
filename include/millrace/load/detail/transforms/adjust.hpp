// torchvision's adjust_brightness, adjust_contrast, adjust_saturation and adjust_hue, in fixed
// point, on contiguous grey or RGB pixels.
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
#include "millrace/image/detail/sink.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

/// The fractional bits of a blend's factor.
inline constexpr int blend_bits = 14;

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/load/detail/transforms/adjust_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// A blend's factor in fixed point. It is capped at 256, which already saturates any difference.
inline int blend_factor(double factor) noexcept {
  return static_cast<int>(std::min(factor, 256.0) * (1 << blend_bits));
}

inline std::span<std::uint8_t> values_of(const mutable_image_view& pixels) noexcept {
  return {pixels.data(), pixels.row_bytes() * pixels.height()};
}

inline int mean_luma(const mutable_image_view& pixels) {
  const std::size_t count = pixels.size().area();
  std::array<std::uint8_t, 2048> greys;
  std::uint64_t sum = 0;
  for (std::size_t done = 0; done < count; done += greys.size()) {
    const image_size part{std::min(greys.size(), count - done), 1};
    std::uint8_t* levels = pixels.data() + done * pixels.channels();
    if (pixels.channels() != 1) {
      convert_to_grey({levels, part}, {greys.data(), part, channel_order::gray});
      levels = greys.data();
    }
    sum += dispatch_narrow([&](auto target) {
      return sum_of_levels(target, {levels, part.width});
    });
  }
  return static_cast<int>((sum + count / 2) / count);
}

inline void adjust_brightness(const mutable_image_view& pixels, double factor) {
  dispatch([&](auto target) {
    blend_with_constant(target, values_of(pixels), 0, blend_factor(factor));
  });
}

inline void adjust_contrast(const mutable_image_view& pixels, double factor) {
  const int mean = mean_luma(pixels);
  dispatch([&](auto target) {
    blend_with_constant(target, values_of(pixels), mean, blend_factor(factor));
  });
}

inline void adjust_saturation(const mutable_image_view& pixels, double factor) {
  if (pixels.channels() == 1) return;
  dispatch([&](auto target) { blend_with_grey(target, values_of(pixels), blend_factor(factor)); });
}

/// `hue_factor` is a fraction of the colour wheel, as in torchvision.
inline void adjust_hue(const mutable_image_view& pixels, double hue_factor) {
  if (pixels.channels() == 1) return;
  const auto sectors = static_cast<int>((hue_factor - std::floor(hue_factor)) * (6 << 16));
  dispatch([&](auto target) { rotate_hue(target, values_of(pixels), sectors); });
}

/// Each channel takes the values of the one that `order` names.
inline void permute_channels(const mutable_image_view& pixels,
                             const std::array<std::size_t, 3>& order) {
  if (pixels.channels() == 1) return;
  dispatch([&](auto target) { reorder_channels(target, values_of(pixels), order); });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_ADJUST_HPP
