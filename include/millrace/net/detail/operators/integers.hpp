// Elementwise formulas on int64. These are scalar loops: integer tensors are mostly small shapes,
// and Highway has no 64-bit multiply or divide.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_INTEGERS_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_INTEGERS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/core/error.hpp"
#include "millrace/net/detail/constant.hpp"
#include "millrace/net/detail/kernels/arguments.hpp"

namespace millrace::inline v1::detail {

/// Sums and products wrap around. A quotient is rounded towards 0.
inline std::int64_t evaluated(formula kind, std::int64_t x, std::int64_t y, std::int64_t z) {
  const auto wrapping = [](std::int64_t value) { return static_cast<std::uint64_t>(value); };
  const auto wrapped = [](std::uint64_t value) { return static_cast<std::int64_t>(value); };
  using enum formula;
  if (y == 0 && (kind == divide || kind == remainder || kind == modulo))
    fail(errc::invalid_argument, "an integer is divided by 0");
  switch (kind) {
    case add: return wrapped(wrapping(x) + wrapping(y));
    case subtract: return wrapped(wrapping(x) - wrapping(y));
    case multiply: return wrapped(wrapping(x) * wrapping(y));
    case divide: return y == -1 ? wrapped(-wrapping(x)) : x / y;
    case remainder: return y == -1 ? 0 : x % y;
    case modulo: return y == -1 || x % y == 0 ? 0 : x % y + ((x < 0) != (y < 0) ? y : 0);
    case power: {
      std::uint64_t result = y < 0 && x != 1 && x != -1 ? 0 : 1;
      for (std::uint64_t base = wrapping(x), left = wrapping(y); left != 0;
           left >>= 1U, base *= base) {
        if ((left & 1U) != 0) result *= base;
      }
      return wrapped(result);
    }
    case minimum: return std::min(x, y);
    case maximum: return std::max(x, y);
    case equal: return x == y ? 1 : 0;
    case not_equal: return x != y ? 1 : 0;
    case less: return x < y ? 1 : 0;
    case less_or_equal: return x <= y ? 1 : 0;
    case select: return x != 0 ? y : z;
    case clamp: return std::min(std::max(x, y), z);
    case abs: return x < 0 ? wrapped(-wrapping(x)) : x;
    case sign: return std::clamp<std::int64_t>(x, -1, 1);
    case narrow: return static_cast<std::int32_t>(x);
    case convert: return x;
    default: fail(errc::unsupported, "it is given integers, and takes only float32");
  }
}

/// Rounds towards 0. NaN and out-of-range values give INT64_MIN, as on x86.
inline std::int64_t truncated(float value) noexcept {
  return value > -0x1p63F && value < 0x1p63F ? static_cast<std::int64_t>(value) : INT64_MIN;
}

/// `kinds` holds the three input types, then the output type.
inline void map_integers(formula kind, const element_block& block,
                         const std::array<element_kind, 4>& kinds) {
  for (std::ptrdiff_t row = 0; row < static_cast<std::ptrdiff_t>(block.rows); ++row) {
    for (std::ptrdiff_t x = 0; x < static_cast<std::ptrdiff_t>(block.count); ++x) {
      const auto input = [&](std::size_t i) {
        const std::ptrdiff_t at = row * block.in[i].row_step + x * block.in[i].step;
        return kinds[i] == element_kind::integer
                   ? static_cast<const std::int64_t*>(block.in[i].first)[at]
                   : truncated(static_cast<const float*>(block.in[i].first)[at]);
      };
      const std::int64_t result = evaluated(kind, input(0), input(1), input(2));
      if (kinds[3] == element_kind::integer) {
        static_cast<std::int64_t*>(block.out)[row * block.out_row_step + x] = result;
      } else {
        static_cast<float*>(block.out)[row * block.out_row_step + x] = static_cast<float>(result);
      }
    }
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_INTEGERS_HPP
