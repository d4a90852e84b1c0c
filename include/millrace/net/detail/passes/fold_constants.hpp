// Evaluates every node whose inputs are all constants, such as a pruning mask or a LoRA's product.
#ifndef MILLRACE_NET_DETAIL_PASSES_FOLD_CONSTANTS_HPP
#define MILLRACE_NET_DETAIL_PASSES_FOLD_CONSTANTS_HPP

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/copy.hpp"
#include "millrace/net/detail/passes/check_scales.hpp"
#include "millrace/net/detail/passes/remove_unused.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
void fold_constants(dataflow& flow, const network_options& limits) {
  remove_unused(flow);
  // An empty constant takes no memory, so its other dimensions have not been bounded yet.
  for (const shared_constant& value : flow.constants) {
    if (value && element_count(value->shape) == 0)
      require_size_within(value->shape, limits.max_tensor_bytes);
  }
  for (node& each : flow.nodes) {
    if (each.op == nullptr) each.op = find_operator(each.kind);
  }
  value_uses uses{flow};
  builder plan{limits};
  const auto is_known = [&](value_id input) { return input == no_value || flow.constants[input]; };
  for (node& each : flow.nodes) {
    check_scales(each, flow);
    if (!std::all_of(each.inputs.begin(), each.inputs.end(), is_known) || each.op->rule == nullptr)
      continue;
    std::vector<std::optional<operand>> inputs;
    inputs.reserve(each.inputs.size());
    for (const value_id input : each.inputs) {
      inputs.push_back(input == no_value ? std::nullopt
                                         : std::optional{operand::of(flow.constants[input])});
    }
    on_behalf_of(each, [&] {
      const std::vector<operand> results = apply_operator(plan, each, std::move(inputs));
      for (std::size_t i = 0; i < each.outputs.size(); ++i) {
        if (each.outputs[i] != no_value)
          flow.constants[each.outputs[i]] = constant_of(plan, results[i]);
      }
    });
    if (is_dequantize(each)) flow.scales[each.outputs[0]] = flow.constants[each.inputs[1]]->floats;
    if (each.has(trait::moves_only) && flow.scales.contains(each.inputs[0]))
      flow.scales[each.outputs[0]] = flow.scales[each.inputs[0]];
    uses.release(each.inputs, flow);
    each = {};
  }
  remove_unused(flow);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_FOLD_CONSTANTS_HPP
