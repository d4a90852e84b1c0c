// Batches of float16 or bfloat16.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_HALF_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_HALF_HPP

#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/simd.hpp"
#include "millrace/record/element_type.hpp"

#define MILLRACE_KERNELS "millrace/load/detail/batch/half_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

constexpr bool is_half(element_type element) noexcept {
  return element == element_type::float16 || element == element_type::bfloat16;
}

/// Rounds as PyTorch does.
inline void narrow_to_half(const float* in, std::size_t count, element_type element, void* out) {
  dispatch_narrow([&](auto target) {
    narrow_floats(target, in, count, element == element_type::bfloat16,
                  static_cast<std::uint16_t*>(out));
  });
}

inline void widen_half(const void* in, std::size_t count, element_type element, float* out) {
  dispatch_narrow([&](auto target) {
    widen_halves(target, static_cast<const std::uint16_t*>(in), count,
                 element == element_type::bfloat16, out);
  });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_HALF_HPP
