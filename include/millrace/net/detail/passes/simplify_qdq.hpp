// Removes redundant nodes that quantisers put around QuantizeLinear, which would block fusion.
#ifndef MILLRACE_NET_DETAIL_PASSES_SIMPLIFY_QDQ_HPP
#define MILLRACE_NET_DETAIL_PASSES_SIMPLIFY_QDQ_HPP

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "millrace/net/detail/operators/elementwise.hpp"
#include "millrace/net/detail/passes/remove_unused.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

/// PyTorch follows QuantizeLinear with a Cast to the same type.
inline void skip_casts(dataflow& flow) {
  const value_uses uses{flow};
  for (node& each : flow.nodes) {
    const node* cast = producer_of(each.input(0), flow, uses);
    if (cast == nullptr || !cast->has(trait::casts)) continue;
    const node* before = producer_of(cast->inputs[0], flow, uses);
    if (before == nullptr || !is_quantize(*before)) continue;
    const auto params = quant_params_of(*before, flow);
    if (params && kind_of(*params) == cast_target(*cast)) each.inputs[0] = cast->inputs[0];
  }
}

/// Some quantisers emit a separate QuantizeLinear for each consumer of a tensor.
inline void merge_duplicate_quantizes(dataflow& flow) {
  std::map<std::tuple<value_id, float, std::int32_t, bool>, value_id> firsts;
  std::map<value_id, value_id> first_of;
  for (node& each : flow.nodes) {
    for (value_id& input : each.inputs) {
      if (const auto found = first_of.find(input); found != first_of.end()) input = found->second;
    }
    if (const auto params = is_quantize(each) ? quant_params_of(each, flow) : std::nullopt) {
      const std::tuple key{each.inputs[0], params->scale, params->zero_point, params->is_signed()};
      first_of[each.outputs[0]] = firsts.try_emplace(key, each.outputs[0]).first->second;
    }
  }
}

inline void simplify_qdq(dataflow& flow) {
  if (std::none_of(flow.nodes.begin(), flow.nodes.end(), is_quantize)) return;
  skip_casts(flow);
  merge_duplicate_quantizes(flow);
  remove_unused(flow);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_SIMPLIFY_QDQ_HPP
