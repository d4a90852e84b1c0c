// Chooses between NCHW, which the sparse kernel needs, and NHWC, in which dense weights run best.
#ifndef MILLRACE_NET_DETAIL_PASSES_CHOOSE_LAYOUT_HPP
#define MILLRACE_NET_DETAIL_PASSES_CHOOSE_LAYOUT_HPP

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/conv/detail/int8/nhwc/layer.hpp"
#include "millrace/conv/detail/nhwc/layer.hpp"
#include "millrace/net/detail/passes/int8_weights.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

/// The share of zeros to expect in `value`: about half after a ReLU, in a trained network.
inline double expected_zeros(value_id value, const dataflow& flow, const value_uses& uses) {
  const node* producer = producer_of(value, flow, uses);
  const auto function = producer != nullptr ? pointwise_of(*producer) : std::nullopt;
  return function && function->kind == formula::clamp && function->y == 0 ? 0.5 : 0;
}

/// Whether the producer of `value` has any of `traits`.
inline bool is_made_by(trait traits, value_id value, const dataflow& flow, const value_uses& uses) {
  const node* producer = producer_of(value, flow, uses);
  return producer != nullptr && producer->has(traits);
}

/// Whether `given` works on quantised tensors in a way that is quick only in NCHW.
inline bool needs_nchw_int8(const node& given, const dataflow& flow, const value_uses& uses) {
  const bool needs_planes = given.has(trait::concatenates | trait::resizes | trait::deconvolves) ||
                            (given.has(trait::pools) && given.has(trait::averages)) ||
                            (given.has(trait::multiplies_matrices) && !is_layer(given, flow));
  return needs_planes && std::ranges::any_of(given.inputs, [&](value_id input) {
           return is_made_by(trait::quantizes | trait::dequantizes, input, flow, uses);
         });
}

/// Empty for a layer whose weights are not a constant of reals, which packing refuses.
inline std::optional<layout_costs> layout_costs_of(const node& given, const dataflow& flow,
                                                   const value_uses& uses) {
  const auto geometry = [&] {
    return layer_form{given, flow.constants[given.inputs[1]]->shape}.geometry();
  };
  if (const auto int8 = int8_inputs_of(given, flow, uses)) {
    const std::vector<float> values(int8->weights.values.begin(), int8->weights.values.end());
    return estimate_int8_layouts(geometry(), values, std::ranges::any_of(values, [](float value) {
                                   return value < -128 || value > 127;
                                 }));
  }
  const shared_constant weights = flow.weights(given.inputs[1]);
  if (!weights) return std::nullopt;
  return estimate_layouts(geometry(), weights->floats, expected_zeros(given.inputs[0], flow, uses));
}

/// For each node, whether it is a layer that is to run channels-last. The network takes the layout
/// in which its layers are faster on the whole. In a channels-last network, a layer stays NCHW if
/// that repays transposing its input and output.
inline std::vector<bool> choose_channels_last(const dataflow& flow, const value_uses& uses) {
  std::vector<bool> chosen(flow.nodes.size());
  double gain = 0;
  for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
    const node& each = flow.nodes[index];
    if (needs_nchw_int8(each, flow, uses)) return std::vector<bool>(flow.nodes.size());
    if (!is_layer(each, flow)) continue;
    const auto costs = on_behalf_of(each, [&] { return layout_costs_of(each, flow, uses); });
    if (!costs) continue;
    const auto [nchw, nhwc, transposing] = *costs;
    chosen[index] = nhwc < nchw + transposing;
    gain += nchw - std::min(nhwc, nchw + transposing);
  }
  return gain > 0 ? chosen : std::vector<bool>(flow.nodes.size());
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_CHOOSE_LAYOUT_HPP
