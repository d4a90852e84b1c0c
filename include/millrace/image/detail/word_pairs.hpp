// Compiles word_pairs.inl for each target.
#ifndef MILLRACE_IMAGE_DETAIL_WORD_PAIRS_HPP
#define MILLRACE_IMAGE_DETAIL_WORD_PAIRS_HPP

#include <cstdint>

#include "millrace/core/detail/simd.hpp"

namespace millrace::inline v1::detail {

/// Two int16 as the weights of `dot_pairs`.
constexpr std::int32_t word_pair(std::int32_t first, std::int32_t second) noexcept {
  return (first & 0xFFFF) | second << 16;
}

}  // namespace millrace::inline v1::detail

#define MILLRACE_KERNELS "millrace/image/detail/word_pairs.inl"
#include "millrace/core/detail/simd/each_target.inl"

#endif  // MILLRACE_IMAGE_DETAIL_WORD_PAIRS_HPP
