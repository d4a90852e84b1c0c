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
  const bool needs_planes = given.has(trait::resizes | trait::deconvolves) ||
                            (given.has(trait::pools) && given.has(trait::averages));
  return needs_planes && std::ranges::any_of(given.inputs, [&](value_id input) {
           return is_made_by(trait::quantizes | trait::dequantizes, input, flow, uses);
         });
}

/// For each value, whether it comes from global pools alone, as in squeeze-and-excitation and in a
/// classifier. It then has one pixel, and so is in both layouts.
inline std::vector<bool> find_pooled(const dataflow& flow) {
  std::vector<bool> pooled(flow.constants.size());
  for (const node& each : flow.nodes) {
    const auto is_pooled = [&](value_id input) { return input != no_value && pooled[input]; };
    const auto has_pixels = [&](value_id input) {
      return input != no_value && !pooled[input] && !flow.constants[input];
    };
    const bool pools = each.has(trait::averages | trait::reduces) && !each.has(trait::pools);
    const bool keeps = !each.has(trait::resizes) &&
                       std::any_of(each.inputs.begin(), each.inputs.end(), is_pooled) &&
                       std::none_of(each.inputs.begin(), each.inputs.end(), has_pixels);
    for (const value_id output : each.outputs) {
      if (output != no_value) pooled[output] = pools || keeps;
    }
  }
  return pooled;
}

/// Empty for a layer whose weights are not a constant of reals, which packing refuses.
inline std::optional<layout_costs> layout_costs_of(const node& given, const dataflow& flow,
                                                   const value_uses& uses) {
  const auto geometry = [&] {
    return layer_form{given, flow.constants[given.inputs[1]]->shape}.geometry();
  };
  if (const auto int8 = int8_inputs_of(given, flow, uses))
    return estimate_int8_layouts(geometry(), int8->weights);
  const shared_constant weights = flow.weights(given.inputs[1]);
  if (!weights) return std::nullopt;
  return estimate_layouts(geometry(), weights->floats, expected_zeros(given.inputs[0], flow, uses));
}

/// For each node, whether it is a layer that is to run channels-last. The network takes the layout
/// in which its layers are faster on the whole. In a channels-last network, a layer stays NCHW if
/// that repays transposing its input and output. An int8 layer on one pixel is channels-last in any
/// network, since NCHW would fill one lane.
inline std::vector<bool> choose_channels_last(const dataflow& flow, const value_uses& uses) {
  const std::vector<bool> pooled = find_pooled(flow);
  std::vector<bool> in_nchw(flow.nodes.size());
  std::vector<bool> in_nhwc(flow.nodes.size());
  const bool needs_nchw = std::any_of(flow.nodes.begin(), flow.nodes.end(), [&](const node& each) {
    return needs_nchw_int8(each, flow, uses);
  });
  double gain = 0;
  for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
    const node& each = flow.nodes[index];
    if (!is_layer(each, flow)) continue;
    const value_id input = each.inputs[0];
    if (pooled[input] && !each.has(trait::deconvolves) &&
        on_behalf_of(each, [&] { return int8_inputs_of(each, flow, uses); })) {
      in_nchw[index] = in_nhwc[index] = true;
      continue;
    }
    if (needs_nchw) continue;
    const auto costs = on_behalf_of(each, [&] { return layout_costs_of(each, flow, uses); });
    if (!costs) continue;
    const auto [nchw, nhwc, transposing] = *costs;
    in_nhwc[index] = nhwc < nchw + transposing;
    gain += nchw - std::min(nhwc, nchw + transposing);
  }
  return gain > 0 ? in_nhwc : in_nchw;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_CHOOSE_LAYOUT_HPP
