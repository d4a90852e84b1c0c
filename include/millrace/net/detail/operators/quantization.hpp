// QuantizeLinear and DequantizeLinear, where they are not fused into another step.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_QUANTIZATION_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_QUANTIZATION_HPP

#include <algorithm>
#include <cstddef>
#include <optional>

#include "millrace/net/detail/operators/elementwise.hpp"
#include "millrace/net/detail/qdq.hpp"

namespace millrace::inline v1::detail {

/// Input `index` (1 or 2) as floats that broadcast over input 0. Scales are validated.
template <class... OnUse>
operand scale_or_zero_point(node_call& call, std::size_t index) {
  operand list =
      index == 1 ? call.reals(1) : cast_to(call.plan, call.input(index), element_kind::real);
  if (index == 1) {
    list = converted<float, float>(call.plan, list, element_kind::real, {},
                                   [](const float* from, std::size_t count, float* to) {
                                     for (std::size_t i = 0; i < count; ++i)
                                       require_scale(to[i] = from[i], "its bytes");
                                   });
  }
  if (list.count() == 1) return *list.viewed_as({});
  const std::size_t axis = call.axis(1);
  if (list.shape != dims{call.input().shape[axis]}) {
    fail(errc::mismatch, "input ", index, " has shape ", shape_text(list.shape),
         ", which does not fit axis ", axis, " of ", shape_text(call.input().shape));
  }
  while (list.rank() + axis < call.input().rank()) list = list.with_axis(1);
  return list;
}

inline std::optional<quant_params> known_quant_params(node_call& call, element_kind kind) {
  if (!call.input(1).known || (call.has(2) && !call.input(2).known)) return std::nullopt;
  return quant_params_of(known_input(call, 1).get(),
                         call.has(2) ? known_input(call, 2).get() : nullptr, kind);
}

namespace op {

template <class... OnUse>
operand quantize_linear(node_call& call) {
  const element_kind kind = call.has(2) ? call.input(2).kind : default_output_kind(call.subject);
  if (!is_byte(kind)) fail(errc::unsupported, "its zero point must be uint8 or int8");
  operand x = cast_to(call.plan, call.input(), element_kind::real);
  if (const auto params = known_quant_params(call, kind))
    return quantized_to(call.plan, x, *params);
  x = eltwise(call.plan, formula::round,
              {eltwise(call.plan, formula::divide, {x, scale_or_zero_point(call, 1)})});
  if (call.has(2)) x = eltwise(call.plan, formula::add, {x, scale_or_zero_point(call, 2)});
  return quantized_to(call.plan, x, identity_quantization(kind));
}

template <class... OnUse>
operand dequantize_linear(node_call& call) {
  const element_kind kind = call.input().kind;
  if (call.input().is_float() || (call.has(2) && is_byte(kind) && call.input(2).kind != kind)) {
    fail(errc::corrupt, "its input must be integers, of the type of its zero point");
  }
  if (const auto params = is_byte(kind) ? known_quant_params(call, kind) : std::nullopt)
    return dequantized(call.plan, {call.input(), *params});
  operand x = cast_to(call.plan, call.input(), element_kind::real);
  if (call.has(2)) {
    const operand zero = scale_or_zero_point(call, 2);
    const auto is_zero = [](float value) { return value == 0; };
    if (!zero.known || !std::all_of(zero.known->floats.begin(), zero.known->floats.end(), is_zero))
      x = eltwise(call.plan, formula::subtract, {x, zero});
  }
  return eltwise(call.plan, formula::multiply, {x, scale_or_zero_point(call, 1)});
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_QUANTIZATION_HPP
