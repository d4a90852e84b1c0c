// Mixup's weights, and the blending of a batch's images.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_BLEND_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_BLEND_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/core/random.hpp"

namespace millrace::inline v1::detail {

/// Weights are whole multiples of 1 / `mix_steps`. That hides the last bits in which platforms'
/// logarithms differ, and makes every product below exact, so that fusing changes nothing.
inline constexpr std::uint32_t mix_steps = 1U << 16U;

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

inline std::uint8_t blend(std::uint8_t own, std::uint8_t other, std::uint32_t weight) noexcept {
  return static_cast<std::uint8_t>((own * weight + other * (mix_steps - weight) + mix_steps / 2) /
                                   mix_steps);
}

inline float blend(float own, float other, std::uint32_t weight) noexcept {
  return static_cast<float>((double{own} * weight + double{other} * (mix_steps - weight)) /
                            mix_steps);
}

/// Blends each of `count` images with the one before it, and the first with the last, in place.
/// It goes up the batch one strip at a time, so that each value comes from memory once.
template <class T>
void blend_with_previous(T* images, std::size_t count, std::size_t values, std::uint32_t weight) {
  constexpr std::size_t strip = 65536 / sizeof(T);  // Long enough to stream, and three fit in L2.
  thread_scratch<T*> memory;
  T* const of_last = memory.template reserve<T>(strip);
  for (std::size_t offset = 0; offset < values; offset += strip) {
    const std::size_t length = std::min(strip, values - offset);
    std::copy_n(images + (count - 1) * values + offset, length, of_last);
    for (std::size_t image = count; image-- > 0;) {
      T* const own = images + image * values + offset;
      const T* const other = image == 0 ? of_last : own - values;
      std::size_t at = dispatch_narrow(
          [&](auto target) { return blend_vectors(target, own, other, length, weight); });
      for (; at < length; ++at) own[at] = blend(own[at], other[at], weight);
    }
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_BLEND_HPP
