// Turns a compiled graph into a list of steps for one set of input shapes.
#ifndef MILLRACE_NET_DETAIL_PLAN_PLANNER_HPP
#define MILLRACE_NET_DETAIL_PLAN_PLANNER_HPP

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/net/detail/plan/layer_chain.hpp"
#include "millrace/net/detail/plan/layer_fusion.hpp"
#include "millrace/net/detail/plan/quantized_steps.hpp"

namespace millrace::inline v1::detail {

/// Infers every shape, folds what depends on shapes alone, fuses residual additions, activations
/// and QuantizeLinear into layers, and allocates the workspace.
template <class... OnUse>
class planner {
 public:
  planner(const dataflow& flow, const network_options& limits, std::size_t threads)
      : threads_{threads},
        flow_{flow},
        uses_{flow},
        plan_{limits},
        values_{flow, plan_},
        fused_(flow.nodes.size()) {}

  call_plan plan(std::vector<port> given, bool for_profile) && {
    for (std::size_t i = 0; i < given.size(); ++i) {
      plan_.require_size(given[i].shape, given[i].kind);
      operand input = operand::packed(given[i].kind, given[i].shape);
      input.home = region::input;
      input.number = i;
      plan_.begin(flow_.inputs[i].name, "Cast");
      values_.set(flow_.input_values[i], cast_to(plan_, input, flow_.inputs[i].kind));
    }
    for (std::size_t index = 0; index < flow_.nodes.size(); ++index) {
      const node& each = flow_.nodes[index];
      if (fused_[index]) continue;
      plan_.begin(each.name, each.kind);
      on_behalf_of(each, [&] { each.packed ? add_layer(each, !for_profile) : add(each); });
    }
    std::vector<operand> results;
    for (std::size_t i = 0; i < flow_.outputs.size(); ++i) {
      plan_.begin(flow_.outputs[i].name, "Copy");
      const operand& result = values_.plain(flow_.output_values[i]);
      results.push_back(laid_out(
          plan_, result.is_byte() ? cast_to(plan_, result, element_kind::integer) : result));
    }
    call_plan finished = std::move(plan_).finish(results);
    finished.inputs = std::move(given);
    finished.for_profile = for_profile;
    return finished;
  }

 private:
  void add(const node& each) {
    if (add_qdq(each)) return;
    node_chain chain{flow_, uses_, each};
    if (std::optional<operand> result =
            quantized_step_planner<OnUse...>{plan_, each, values_, chain}.plan())
      return finish(chain, std::move(*result));

    const quantized_operand* const picked =
        picks_elements(each) ? values_.quantized(each.inputs[0]) : nullptr;
    const bool takes_stored = picked != nullptr || each.has(trait::reads_shape);
    std::vector<operand> results =
        apply_operator(plan_, each, values_.inputs_of(each, takes_stored));
    for (std::size_t i = 0; i < each.outputs.size(); ++i) {
      if (each.outputs[i] == no_value) continue;
      picked != nullptr
          ? values_.set(each.outputs[i], quantized_operand{std::move(results[i]), picked->params})
          : values_.set(each.outputs[i], std::move(results[i]));
    }
  }

  /// DequantizeLinear adds no step until floats are needed; a DQ-Q pair of equal scales adds none.
  bool add_qdq(const node& each) {
    if (!is_quantize(each) && !is_dequantize(each)) return false;
    const quantized_operand* const quantized = values_.quantized(each.inputs[0]);
    const operand& input = values_.as_stored(each.inputs[0]);
    const std::optional<quant_params> params = quant_params_of(each, flow_, input.kind);
    if (params && is_quantize(each) && quantized != nullptr) {
      values_.set(each.outputs[0], requantized(plan_, *quantized, *params));
    } else if (params && is_dequantize(each) && quantized == nullptr &&
               input.kind == kind_of(*params)) {
      values_.set(each.outputs[0], quantized_operand{input, *params});
    } else {
      return false;
    }
    return true;
  }

  void add_layer(const node& first, bool may_chain) {
    std::vector<pending_layer<OnUse...>> layers;
    node_chain chain{flow_, uses_, first};
    const auto append = [&](const layer& action, const operand& input) {
      const layer_call<OnUse...> call{plan_, action, input};
      layers.push_back(
          {action, call, layer_fusion<OnUse...>::find(action, call, flow_, values_, chain)});
    };
    append(*first.packed, values_.plain(first.inputs[0]));
    while (const node* next = chain.next()) {
      if (!may_chain || !next->packed || !should_chain(layers, *next->packed, threads_)) break;
      chain.take();
      on_behalf_of(*next, [&] { append(*next->packed, layers.back().call.output()); });
    }
    plan_.begin(first.name, chain.kinds());
    finish(chain, layers.size() == 1 ? layers[0].call.run(layers[0].post_ops)
                                     : run_chained(plan_, layers));
  }

  void finish(const node_chain& chain, operand result) {
    for (const std::size_t index : chain.taken()) fused_[index] = true;
    values_.set(chain.value(), std::move(result));
  }

  std::size_t threads_;
  const dataflow& flow_;
  value_uses uses_;
  builder plan_;
  planned_values<OnUse...> values_;
  std::vector<bool> fused_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_PLANNER_HPP
