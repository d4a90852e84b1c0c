// Gives a layer's weights and bias the form that a file stores them in: QDQ, if they are quantised.
#ifndef MILLRACE_NET_DETAIL_ONNX_EXPORT_LAYERS_HPP
#define MILLRACE_NET_DETAIL_ONNX_EXPORT_LAYERS_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/net/detail/onnx/export/opsets.hpp"
#include "millrace/net/detail/passes/int8_weights.hpp"

namespace millrace::inline v1::detail::onnx {

/// A DequantizeLinear of `values`, with one scale and zero point or with a list along `axis`.
inline value_id emit_dequantized(rewriter& out, constant values, const std::vector<float>& scales,
                                 std::optional<constant> zero_points, std::size_t axis) {
  const dims shape = scales.size() == 1 ? dims{} : dims{scales.size()};
  if (zero_points) zero_points->shape = shape;
  return out.emit("DequantizeLinear",
                  {out.as_int32(out.add(std::move(values))), out.add({shape, scales}),
                   zero_points ? out.add(std::move(*zero_points)) : no_value},
                  {{"axis", {static_cast<std::int64_t>(axis)}}});
}

/// The zero point nearest to 0 that brings each of `count` lists of values into int8. Row r belongs
/// to list r % count. Empty if some list spans more than 8 bits.
inline std::optional<constant> zero_points_for(const integer_weights& weights, std::size_t count) {
  const std::size_t columns = weights.values.size() / weights.scales.size();
  std::vector<std::pair<int, int>> ranges(count);
  for (std::size_t row = 0; row < weights.scales.size(); ++row) {
    auto& [low, high] = ranges[row % count];
    for (const int value : std::span{weights.values}.subspan(row * columns, columns)) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  constant zero_points{{count}, element_kind::int8};
  for (std::size_t i = 0; i < count; ++i) {
    const auto [low, high] = ranges[i];
    if (high - low > 255) return std::nullopt;
    zero_points.bytes[i] = static_cast<std::uint8_t>(std::clamp(0, -128 - low, 127 - high));
  }
  return zero_points;
}

/// The groups of a ConvTranspose share one list of scales. Weights that do not are stored as the
/// floats that they stand for.
inline value_id emit_weights(rewriter& out, const layer_form& form, const dims& shape,
                             const integer_weights& weights) {
  const std::vector<float>& scales = weights.scales;
  const auto repeats_after = [&](std::size_t count) {
    return std::equal(scales.begin() + static_cast<std::ptrdiff_t>(count), scales.end(),
                      scales.begin());
  };
  const std::size_t columns = weights.values.size() / scales.size();
  for (const std::size_t count : {std::size_t{1}, shape[form.output_axis()]}) {
    auto zero_points = repeats_after(count) ? zero_points_for(weights, count) : std::nullopt;
    if (!zero_points) continue;
    constant bytes{shape, element_kind::int8};
    for (std::size_t row = 0; row < scales.size(); ++row) {
      const std::uint8_t zero = zero_points->bytes[row % count];
      for (std::size_t i = row * columns; i < (row + 1) * columns; ++i)
        bytes.bytes[i] = static_cast<std::uint8_t>(weights.values[i] + zero);
    }
    bytes.bytes = form.from_oihw(std::move(bytes.bytes));
    return emit_dequantized(out, std::move(bytes), {scales.data(), scales.data() + count},
                            std::move(zero_points), form.output_axis());
  }
  std::vector<float> floats(weights.values.size());
  for (std::size_t i = 0; i < floats.size(); ++i)
    floats[i] = static_cast<float>(weights.values[i]) * scales[i / columns];
  return out.add({shape, form.from_oihw(std::move(floats))});
}

/// A bias that was folded from a DequantizeLinear goes back to int32, if that is exact.
inline value_id emit_bias(rewriter& out, value_id bias) {
  const constant* reals = out.flow.reals(bias);
  const auto found = out.flow.scales.find(bias);
  if (reals == nullptr || reals->shape.size() != 1 || found == out.flow.scales.end()) return bias;
  const std::vector<float>& scales = found->second;
  if (scales.size() != 1 && scales.size() != reals->floats.size()) return bias;
  integer_list integers;
  for (const float value : reals->floats) {
    const float scale = scales[integers.size() % scales.size()];
    const float quantized = std::rint(value / scale);
    if (!(std::abs(quantized) < 0x1p31F && quantized * scale == value)) return bias;
    integers.push_back(static_cast<std::int64_t>(quantized));
  }
  return emit_dequantized(out, {reals->shape, std::move(integers)}, scales, {}, 0);
}

/// `given` is a layer with constant weights.
inline void store_weights(rewriter& out, node& given) {
  const std::optional<integer_weights> integers = integer_weights_of(given, out.flow);
  const bool becomes_matmul = given.flag("any_rank") && given.flag("transB");
  if (!integers) out.flow.dequantize(given.inputs[1]);
  if (!integers && !becomes_matmul) return;
  const shared_constant weights = out.flow.constants[given.inputs[1]];
  dims shape = weights->shape;
  if (becomes_matmul) {
    take_attribute(given, "transB");
    std::swap(shape[0], shape[1]);
  }
  const layer_form form{given, shape};
  given.inputs[1] = integers ? emit_weights(out, form, shape, *integers)
                             : out.add({shape, form.from_oihw(weights->floats)});
  if (integers && given.input(2) != no_value) given.inputs[2] = emit_bias(out, given.inputs[2]);
}

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_EXPORT_LAYERS_HPP
