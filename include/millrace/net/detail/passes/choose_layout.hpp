// Chooses between NCHW, which the sparse kernel needs, and NHWC, in which dense weights run best.
#ifndef MILLRACE_NET_DETAIL_PASSES_CHOOSE_LAYOUT_HPP
#define MILLRACE_NET_DETAIL_PASSES_CHOOSE_LAYOUT_HPP

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "millrace/conv/detail/nhwc/layer.hpp"
#include "millrace/net/detail/passes/layer_form.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

/// The share of zeros to expect in `value`: about half after a ReLU, in a trained network.
inline double expected_zeros(value_id value, const dataflow& flow, const value_uses& uses) {
  const auto maker = uses.maker(value);
  const auto function = maker ? pointwise_of(flow.nodes[*maker]) : std::nullopt;
  return function && function->kind == formula::clamp && function->y == 0 ? 0.5 : 0;
}

/// For each node, whether it is a layer that is to run channels-last. The network takes the layout
/// in which its layers are faster on the whole. In a channels-last network, a layer stays NCHW if
/// that repays transposing its input and output. Int8 layers are NCHW, and so are their networks.
template <class... OnUse>
std::vector<bool> choose_channels_last(const dataflow& flow, const value_uses& uses) {
  std::vector<bool> chosen(flow.nodes.size());
  double gain = 0;
  for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
    const node& each = flow.nodes[index];
    if (!is_layer(each, flow) || flow.reals(each.inputs[1]) == nullptr) continue;
    const auto maker = uses.maker(each.inputs[0]);
    if (maker && flow.nodes[*maker].has(trait::dequantizes) &&
        (flow.scales.contains(each.inputs[1]) || each.flag("round_weights")))
      return std::vector<bool>(flow.nodes.size());
    const constant& weights = *flow.reals(each.inputs[1]);
    const layer_geometry geometry = on_behalf_of(each, [&] {
      return layer_form{each, weights.shape}.geometry();
    });
    const auto [nchw, nhwc, transposing] =
        estimate_layouts(geometry, weights.floats, expected_zeros(each.inputs[0], flow, uses));
    chosen[index] = nhwc < nchw + transposing;
    gain += nchw - std::min(nhwc, nchw + transposing);
  }
  return gain > 0 ? chosen : std::vector<bool>(flow.nodes.size());
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_CHOOSE_LAYOUT_HPP
