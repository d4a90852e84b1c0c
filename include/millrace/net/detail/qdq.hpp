// Reads the scale, zero point and type from QuantizeLinear and DequantizeLinear (Q/DQ) nodes.
#ifndef MILLRACE_NET_DETAIL_QDQ_HPP
#define MILLRACE_NET_DETAIL_QDQ_HPP

#include <cstdint>
#include <optional>

#include "millrace/conv/detail/int8/quant_params.hpp"
#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/element_codes.hpp"

namespace millrace::inline v1::detail {

inline bool is_quantize(const node& given) noexcept { return given.has(trait::quantizes); }
inline bool is_dequantize(const node& given) noexcept { return given.has(trait::dequantizes); }

inline element_kind kind_of(const quant_params& params) noexcept {
  return params.is_signed() ? element_kind::int8 : element_kind::uint8;
}

/// The output type of a QuantizeLinear that has no zero point.
inline element_kind default_output_kind(const node& given) {
  const std::int64_t asked = given.integer("output_dtype", 0);
  const element_code type = element_code_of(asked == 0 ? 2 : asked);
  if (!is_byte(type.kind)) fail(errc::unsupported, "type ", type.name);
  return type.kind;
}

/// Per-tensor 8-bit parameters; empty for any other quantisation. `kind` is the quantised type to
/// assume when there is no zero point.
inline std::optional<quant_params> quant_params_of(const constant* scale,
                                                   const constant* zero_point, element_kind kind) {
  if (zero_point != nullptr) kind = zero_point->kind;
  if (scale == nullptr || scale->floats.size() != 1 || !is_byte(kind) ||
      (zero_point != nullptr && zero_point->bytes.size() != 1))
    return std::nullopt;
  const std::uint8_t zero = zero_point != nullptr ? zero_point->bytes[0] : 0;
  const bool is_signed = kind == element_kind::int8;
  return quant_params{
      {scale->floats[0], is_signed ? std::int32_t{static_cast<std::int8_t>(zero)} : zero},
      is_signed,
      "its bytes"};
}

/// The parameters of a Q/DQ node. `input` is the type of a DequantizeLinear's input.
inline std::optional<quant_params> quant_params_of(const node& given, const dataflow& flow,
                                                   element_kind input = element_kind::real) {
  if (!is_quantize(given) && !is_dequantize(given)) return std::nullopt;
  const bool has_zero_point = given.input(2) != no_value;
  if (has_zero_point && !flow.constants[given.input(2)]) return std::nullopt;
  return on_behalf_of(given, [&] {
    return quant_params_of(flow.reals(given.input(1)),
                           has_zero_point ? flow.constants[given.input(2)].get() : nullptr,
                           is_quantize(given) ? default_output_kind(given) : input);
  });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QDQ_HPP
