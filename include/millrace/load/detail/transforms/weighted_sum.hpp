// AugMix's blend of several images, in fixed point.
#ifndef MILLRACE_LOAD_DETAIL_TRANSFORMS_WEIGHTED_SUM_HPP
#define MILLRACE_LOAD_DETAIL_TRANSFORMS_WEIGHTED_SUM_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/detail/simd.hpp"

namespace millrace::inline v1::detail {

inline constexpr int sum_weight_bits = 20;

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/load/detail/transforms/weighted_sum_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// Blends images into `own`, which keeps whatever weight they leave. It sums their differences from
/// `own`, so a value on which all agree stays exact.
class weighted_sum {
 public:
  explicit weighted_sum(std::span<std::uint8_t> own)
      : own_{own}, sums_{memory_.reserve<std::int32_t>(own.size())} {
    std::fill_n(sums_, own.size(), 0);
  }

  /// The shares of all calls come to at most 1.
  void add(const std::uint8_t* other, double share) {
    const auto weight = static_cast<std::int32_t>(share * (1 << sum_weight_bits));
    std::size_t at = dispatch_narrow(
        [&](auto target) { return add_differences(target, other, own_, weight, sums_); });
    for (; at < own_.size(); ++at) sums_[at] += (other[at] - own_[at]) * weight;
  }

  /// Writes the blend, rounded down as in torchvision.
  void finish() {
    std::size_t at =
        dispatch_narrow([&](auto target) { return apply_differences(target, sums_, own_); });
    for (; at < own_.size(); ++at) {
      own_[at] = static_cast<std::uint8_t>(own_[at] + (sums_[at] >> sum_weight_bits));
    }
  }

 private:
  std::span<std::uint8_t> own_;
  thread_scratch<weighted_sum> memory_;
  std::int32_t* sums_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_WEIGHTED_SUM_HPP
