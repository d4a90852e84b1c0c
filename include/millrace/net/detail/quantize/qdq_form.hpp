// Rewrites a float32 graph in QDQ form.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_QDQ_FORM_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_QDQ_FORM_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/net/detail/quantize/histogram.hpp"
#include "millrace/net/detail/quantize/placement.hpp"
#include "millrace/net/detail/quantize/taps.hpp"

namespace millrace::inline v1::detail {

/// `placement` was made from `flow`. `histogram_of` serves each tensor that it observes.
inline dataflow in_qdq_form(dataflow flow, const qdq_placement& placement,
                            function_ref<const value_histogram*(value_id)> histogram_of) {
  std::map<value_id, value_histogram> of_groups;
  for (const auto& each : placement.chosen) {
    if (each.is_observed) of_groups[each.group].add(*histogram_of(each.value));
  }
  std::map<value_id, std::array<value_id, 2>> parameters;
  std::map<value_id, std::vector<node>> added;
  for (const auto& each : placement.chosen) {
    const node& layer = flow.nodes[each.layer];
    if (!parameters.contains(each.group)) {
      const quantization best =
          on_behalf_of(layer, [&] { return of_groups[each.group].best(each.floor); });
      const auto zero = static_cast<float>(best.zero_point);
      parameters[each.group] = {flow.add(operand::scalar(best.scale).known),
                                flow.add(operand::scalar(zero, element_kind::uint8).known)};
    }
    const auto [scale, zero_point] = parameters[each.group];
    const value_id stored = flow.add(nullptr);
    added[each.value] = {
        {layer.name, "QuantizeLinear", {each.value, scale, zero_point}, {stored}},
        {layer.name, "DequantizeLinear", {stored, scale, zero_point}, {flow.add(nullptr)}}};
  }
  for (const auto& [value, consumer] : placement.consumers) {
    std::vector<value_id>& inputs = flow.nodes[consumer].inputs;
    if (added.contains(value))
      std::replace(inputs.begin(), inputs.end(), value, added[value].back().outputs[0]);
  }
  for (const std::size_t layer : placement.layers)
    flow.nodes[layer].attributes.push_back({"quantize_weights", {1}});
  insert_after_producers(flow, added);
  return flow;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_QDQ_FORM_HPP
