// The scale, zero point and signedness of a quantised tensor, as the kernels use them.
#ifndef MILLRACE_CONV_DETAIL_INT8_QUANT_PARAMS_HPP
#define MILLRACE_CONV_DETAIL_INT8_QUANT_PARAMS_HPP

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

/// Kernels compute in uint8. XOR with `sign_bit` converts an int8 value to uint8, and back.
struct quant_params {
  quant_params(const quantization& given, bool is_signed, std::string_view whose)
      : scale{given.scale}, sign_bit{static_cast<std::uint8_t>(is_signed ? 0x80 : 0)} {
    require_scale(scale, whose);
    if (given.zero_point < -sign_bit || given.zero_point > 255 - sign_bit) {
      fail(errc::invalid_argument, "the zero point of ", whose, " must be from ", -sign_bit, " to ",
           255 - sign_bit, ", not ", given.zero_point);
    }
    zero_point = given.zero_point + sign_bit;
  }

  [[nodiscard]] bool is_signed() const noexcept { return sign_bit != 0; }

  /// The saturated quantised value less the zero point. NaN gives the lowest.
  [[nodiscard]] float quantize_centered(float value) const noexcept {
    const float rounded = __builtin_nearbyintf(value / scale);
    const auto lowest = static_cast<float>(-zero_point);
    return rounded > lowest ? std::min(rounded, lowest + 255) : lowest;
  }

  /// ONNX's QuantizeLinear. The result has the bits of the tensor's own type.
  [[nodiscard]] std::uint8_t quantize(float value) const noexcept {
    const auto centered = static_cast<std::int32_t>(quantize_centered(value));
    return static_cast<std::uint8_t>((centered + zero_point) ^ sign_bit);
  }

  [[nodiscard]] float dequantize(std::uint8_t stored) const noexcept {
    return static_cast<float>((stored ^ sign_bit) - zero_point) * scale;
  }

  friend bool operator==(const quant_params&, const quant_params&) = default;

  float scale;
  std::uint8_t sign_bit;
  std::int32_t zero_point = 0;  ///< As uint8, whatever the tensor's type.
};

/// An elementwise function of quantised values, indexed by their stored bits.
using lookup_table = std::array<std::uint8_t, 256>;

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_QUANT_PARAMS_HPP
