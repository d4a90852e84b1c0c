// A quantization together with the type of its levels.
#ifndef MILLRACE_CONV_DETAIL_INT8_CODING_HPP
#define MILLRACE_CONV_DETAIL_INT8_CODING_HPP

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string_view>

#include "millrace/conv/precision.hpp"
#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

/// A subnormal scale has no finite inverse.
inline bool is_scale(float scale) noexcept {
  return scale >= std::numeric_limits<float>::min() && scale <= std::numeric_limits<float>::max();
}

inline void require_scale(float scale, std::string_view whose) {
  if (!is_scale(scale)) {
    fail(errc::invalid_argument, "the scale of ", whose, " must be positive and finite, not ",
         scale);
  }
}

/// Kernels work on levels from 0 to 255. A signed byte is such a level with its top bit flipped.
struct byte_coding {
  byte_coding(const quantization& given, bool is_signed, std::string_view whose)
      : scale{given.scale}, flip{static_cast<std::uint8_t>(is_signed ? 0x80 : 0)} {
    require_scale(scale, whose);
    if (given.zero_point < -flip || given.zero_point > 255 - flip) {
      fail(errc::invalid_argument, "the zero point of ", whose, " must be from ", -flip, " to ",
           255 - flip, ", not ", given.zero_point);
    }
    zero = given.zero_point + flip;
  }

  [[nodiscard]] bool is_signed() const noexcept { return flip != 0; }

  /// The number of levels from `zero` to the one that is nearest to `value`. NaN gets the lowest.
  [[nodiscard]] float steps_to(float value) const noexcept {
    const float steps = __builtin_nearbyintf(value / scale);
    const auto lowest = static_cast<float>(-zero);
    return steps > lowest ? std::min(steps, lowest + 255) : lowest;
  }

  [[nodiscard]] std::uint8_t byte_of(float value) const noexcept {
    return static_cast<std::uint8_t>((static_cast<std::int32_t>(steps_to(value)) + zero) ^ flip);
  }

  [[nodiscard]] float value_of(std::uint8_t byte) const noexcept {
    return static_cast<float>((byte ^ flip) - zero) * scale;
  }

  friend bool operator==(const byte_coding&, const byte_coding&) = default;

  float scale;
  std::uint8_t flip;
  std::int32_t zero = 0;  ///< The level of 0.
};

/// The byte that each byte becomes.
using byte_table = std::array<std::uint8_t, 256>;

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_CODING_HPP
