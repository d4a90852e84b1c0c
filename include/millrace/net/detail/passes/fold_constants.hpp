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
#include "millrace/net/detail/passes/layer_form.hpp"
#include "millrace/net/detail/passes/remove_unused.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

/// The outputs of `given`. An input or output that is left out is null.
inline std::vector<shared_constant> evaluate_node(builder& plan, const node& given,
                                                  const std::vector<shared_constant>& inputs) {
  std::vector<std::optional<operand>> operands;
  operands.reserve(inputs.size());
  for (const shared_constant& input : inputs)
    operands.push_back(input ? std::optional{operand::of(input)} : std::nullopt);
  return on_behalf_of(given, [&] {
    const std::vector<operand> results = apply_operator(plan, given, std::move(operands));
    std::vector<shared_constant> outputs(given.outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (given.outputs[i] != no_value) outputs[i] = constant_of(plan, results[i]);
    }
    return outputs;
  });
}

/// Whether `given`, whose inputs are constants, is a DequantizeLinear of just one layer's weights.
inline bool dequantizes_weights(const node& given, const dataflow& flow, const value_uses& uses) {
  const auto consumer = is_dequantize(given) ? uses.only_consumer(given.outputs[0]) : std::nullopt;
  return consumer && flow.nodes[*consumer].input(1) == given.outputs[0] &&
         is_layer(flow.nodes[*consumer], flow.constants[given.inputs[0]].get());
}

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
    std::vector<shared_constant> inputs;
    inputs.reserve(each.inputs.size());
    for (const value_id input : each.inputs) {
      flow.dequantize(input);
      inputs.push_back(input == no_value ? nullptr : flow.constants[input]);
    }
    if (dequantizes_weights(each, flow, uses)) {
      flow.constants[each.outputs[0]] = inputs[0];
      const auto floats = [each, inputs, limits] {
        builder own_plan{limits};
        return evaluate_node(own_plan, each, inputs)[0];
      };
      flow.deferred[each.outputs[0]] = {inputs[1], inputs.size() > 2 ? inputs[2] : nullptr,
                                        on_behalf_of(each, [&] { return each.integer("axis", 1); }),
                                        floats};
    } else {
      const std::vector<shared_constant> results = evaluate_node(plan, each, inputs);
      for (std::size_t i = 0; i < each.outputs.size(); ++i) {
        if (each.outputs[i] != no_value) flow.constants[each.outputs[i]] = results[i];
      }
    }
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
