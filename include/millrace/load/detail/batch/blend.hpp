// MixUp: draws its weight (lambda), and blends each image of a batch with the previous one.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_BLEND_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_BLEND_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/core/random.hpp"
#include "millrace/load/detail/batch/half.hpp"

namespace millrace::inline v1::detail {

/// Weights are fixed-point, in units of 1 / `weight_one`. The rounding hides the last bits in
/// which platforms' logarithms differ, and makes the blend's products exact, with or without FMA.
inline constexpr std::uint32_t weight_one = 1U << 16U;

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/load/detail/batch/blend_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// A draw from Beta(alpha, alpha), by Cheng's (1978) rejection from a log-logistic envelope.
inline double symmetric_beta(double alpha, random_stream& random) noexcept {
  const double sharpness = std::min(alpha, std::sqrt(alpha));
  for (;;) {
    const double tail = (1 - random.uniform()) / 2;  // One half suffices, by symmetry.
    const double log_odds = std::log(tail / (1 - tail)) / sharpness;
    const double odds = std::exp(log_odds);
    const double log_density = alpha * (std::log(4.0) + log_odds - 2 * std::log1p(odds));
    if (std::log(random.uniform() * 4 * tail * (1 - tail)) <= log_density) {
      return (random.chance(0.5) ? odds : 1) / (1 + odds);
    }
  }
}

inline std::uint8_t blend(std::uint8_t own, std::uint8_t previous, std::uint32_t weight) noexcept {
  return static_cast<std::uint8_t>(
      (own * weight + previous * (weight_one - weight) + weight_one / 2) / weight_one);
}

inline float blend(float own, float previous, std::uint32_t weight) noexcept {
  return static_cast<float>((double{own} * weight + double{previous} * (weight_one - weight)) /
                            weight_one);
}

template <class T>
void blend_values(T* own, const T* previous, std::size_t count, std::uint32_t weight) {
  std::size_t at = dispatch_narrow(
      [&](auto target) { return blend_vectors(target, own, previous, count, weight); });
  for (; at < count; ++at) own[at] = blend(own[at], previous[at], weight);
}

/// Half floats are blended as float32, and rounded again.
inline void blend_strip(std::byte* own, const std::byte* previous, element_type element,
                        std::size_t count, std::uint32_t weight) {
  if (element == element_type::uint8)
    return blend_values(reinterpret_cast<std::uint8_t*>(own),
                        reinterpret_cast<const std::uint8_t*>(previous), count, weight);
  if (element == element_type::float32)
    return blend_values(reinterpret_cast<float*>(own), reinterpret_cast<const float*>(previous),
                        count, weight);
  thread_scratch<element_type> memory;
  auto* const floats = memory.reserve<float>(2 * count);
  widen_half(own, count, element, floats);
  widen_half(previous, count, element, floats + count);
  blend_values(floats, floats + count, count, weight);
  narrow_to_half(floats, count, element, own);
}

/// Blends each of `count` images with the one before it, and the first with the last, in place.
/// The work goes strip by strip, last image first, so each value is read from memory once.
inline void blend_with_previous(std::byte* images, element_type element, std::size_t count,
                                std::size_t values, std::uint32_t weight) {
  constexpr std::size_t strip = 65536;  // Streams well; three strips fit in L2.
  const std::size_t image_bytes = values * size_of(element);
  thread_scratch<std::byte*> memory;
  std::byte* const last_strip = memory.reserve(strip);
  for (std::size_t offset = 0; offset < image_bytes; offset += strip) {
    const std::size_t bytes = std::min(strip, image_bytes - offset);
    std::copy_n(images + (count - 1) * image_bytes + offset, bytes, last_strip);
    for (std::size_t image = count; image-- > 0;) {
      std::byte* const own = images + image * image_bytes + offset;
      blend_strip(own, image == 0 ? last_strip : own - image_bytes, element,
                  bytes / size_of(element), weight);
    }
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_BLEND_HPP
