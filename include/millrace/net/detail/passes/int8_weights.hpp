// Decides whether a layer is int8, and gives its weights as integers.
#ifndef MILLRACE_NET_DETAIL_PASSES_INT8_WEIGHTS_HPP
#define MILLRACE_NET_DETAIL_PASSES_INT8_WEIGHTS_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/net/detail/passes/layer_form.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

/// OIHW `bytes` less their zero points. `scales` and `zero_points` repeat over the `rows`.
template <class Byte>
integer_weights centered_weights(std::span<const std::uint8_t> bytes, std::size_t rows,
                                 std::span<const float> scales,
                                 std::span<const std::uint8_t> zero_points) {
  integer_weights result{std::vector<std::int16_t>(bytes.size()), {}};
  const std::size_t columns = bytes.size() / rows;
  for (std::size_t row = 0; row < rows; ++row) {
    result.scales.push_back(scales[row % scales.size()]);
    const auto zero =
        static_cast<Byte>(zero_points.empty() ? 0 : zero_points[row % zero_points.size()]);
    std::transform(bytes.data() + row * columns, bytes.data() + (row + 1) * columns,
                   &result.values[row * columns], [zero](std::uint8_t byte) {
                     return static_cast<std::int16_t>(static_cast<Byte>(byte) - zero);
                   });
  }
  return result;
}

/// The weights as stored, if they are bytes that are quantised per tensor or per output channel.
inline std::optional<integer_weights> stored_weights(const layer_form& form, value_id weights,
                                                     const dataflow& flow) {
  const auto found = flow.deferred.find(weights);
  if (found == flow.deferred.end()) return std::nullopt;
  const constant& bytes = *flow.constants[weights];
  const auto& [scale, zero_point, axis, floats] = found->second;
  const auto fits = [&, is_per_channel = form.is_output_axis(axis, bytes.shape.size())](
                        const constant& parameter) {
    return element_count(parameter.shape) == 1 ||
           (is_per_channel && parameter.shape == dims{bytes.shape[form.output_axis()]});
  };
  if (!is_byte(bytes.kind) || scale->kind != element_kind::real || !fits(*scale) ||
      (zero_point && (zero_point->kind != bytes.kind || !fits(*zero_point))))
    return std::nullopt;
  return (bytes.kind == element_kind::int8
              ? centered_weights<std::int8_t>
              : centered_weights<std::uint8_t>)(form.to_oihw(bytes.bytes), form.output_channels(),
                                                scale->floats,
                                                zero_point ? zero_point->bytes
                                                           : std::span<const std::uint8_t>{});
}

/// Quantises OIHW `weights` losslessly, if each row's are 8-bit multiples of its scale.
inline std::optional<integer_weights> recovered_weights(std::span<const float> weights,
                                                        std::size_t rows,
                                                        std::span<const float> scales) {
  integer_weights found{std::vector<std::int16_t>(weights.size()), {}};
  const std::size_t columns = weights.size() / rows;
  for (std::size_t row = 0; row < rows; ++row) {
    const float scale = found.scales.emplace_back(scales[row % scales.size()]);
    float lowest = 0;
    float highest = 0;
    for (std::size_t i = row * columns; i < (row + 1) * columns; ++i) {
      const float quantized = std::rint(weights[i] / scale);
      lowest = std::min(lowest, quantized);
      highest = std::max(highest, quantized);
      if (!(highest - lowest <= 255 && quantized * scale == weights[i])) return std::nullopt;
      found.values[i] = static_cast<std::int16_t>(quantized);
    }
  }
  return found;
}

/// A layer's OIHW weights as integers: those that the graph stores, those that its floats were
/// dequantised from, or else its floats rounded, if the layer has the flag "quantize_weights".
inline std::optional<integer_weights> integer_weights_of(const node& given, const dataflow& flow) {
  const value_id weights = given.inputs[1];
  const auto scales = flow.scales.find(weights);
  const bool has_scales = scales != flow.scales.end() && !scales->second.empty();
  const bool rounds = given.flag("quantize_weights");
  if (!flow.constants[weights] || !(has_scales || rounds)) return std::nullopt;
  const layer_form form{given, flow.constants[weights]->shape};
  if (auto stored = stored_weights(form, weights, flow)) return stored;
  const shared_constant reals = flow.weights(weights);
  if (!reals) return std::nullopt;
  const std::vector<float> oihw = form.to_oihw(reals->floats);
  if (has_scales) {
    if (auto recovered = recovered_weights(oihw, form.output_channels(), scales->second))
      return recovered;
  }
  return rounds ? std::optional{quantize_weights(oihw, form.output_channels())} : std::nullopt;
}

struct int8_inputs {
  value_id input;  ///< The bytes behind the layer's DequantizeLinear, which the layer bypasses.
  quant_params params;
  integer_weights weights;
};

/// A layer is int8 if its input and its weights are.
inline std::optional<int8_inputs> int8_inputs_of(const node& given, const dataflow& flow,
                                                 const value_uses& uses) {
  const node* producer = producer_of(given.inputs[0], flow, uses);
  const auto params = producer != nullptr ? dequantized_by(*producer, flow, uses) : std::nullopt;
  auto weights = params ? integer_weights_of(given, flow) : std::nullopt;
  if (!weights) return std::nullopt;
  return int8_inputs{producer->inputs[0], *params, std::move(*weights)};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_INT8_WEIGHTS_HPP
