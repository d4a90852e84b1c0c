// Magnitude pruning of a whole graph.
#ifndef MILLRACE_NET_DETAIL_PASSES_PRUNE_LAYERS_HPP
#define MILLRACE_NET_DETAIL_PASSES_PRUNE_LAYERS_HPP

#include <memory>
#include <span>
#include <utility>

#include "millrace/conv/prune.hpp"
#include "millrace/net/detail/passes/fold_constants.hpp"
#include "millrace/net/detail/passes/pack_layers.hpp"

namespace millrace::inline v1::detail {

/// The first convolution and depthwise ones have few weights and take little time, and stay dense.
template <class... OnUse>
void prune_layers(dataflow& flow, double sparsity) {
  prune_together({}, sparsity);  // Rejects an invalid sparsity, even if there is no layer.
  fold_constants(flow, {});
  bool is_first = true;
  for (node& each : flow.nodes) {
    flow.dequantize(each.input(1));
    if (!is_layer(each, flow) || flow.reals(each.inputs[1]) == nullptr) continue;
    constant weights = *flow.reals(each.inputs[1]);
    const bool is_depthwise =
        each.integer("group", 1) > 1 && weights.shape.size() > 1 && weights.shape[1] == 1;
    if ((each.has(trait::convolves) && std::exchange(is_first, false)) || is_depthwise) continue;
    const std::span<float> values{weights.floats};
    prune_together({&values, 1}, sparsity);
    const value_id whole = std::exchange(
        each.inputs[1], flow.add(std::make_shared<const constant>(std::move(weights))));
    if (flow.scales.contains(whole)) flow.scales[each.inputs[1]] = flow.scales[whole];
  }
  remove_unused(flow);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_PRUNE_LAYERS_HPP
