// Turns a compiled graph into a list of steps for one set of input shapes.
#ifndef MILLRACE_NET_DETAIL_PLAN_PLANNER_HPP
#define MILLRACE_NET_DETAIL_PLAN_PLANNER_HPP

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/layer.hpp"
#include "millrace/net/detail/operators/table.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

/// Works out every shape, computes what follows from shapes alone, fuses residual additions and
/// activations into layers, and finds room for the rest.
template <class... OnUse>
class planner {
 public:
  planner(const dataflow& flow, const network_options& limits)
      : flow_{flow},
        uses_{flow},
        plan_{limits},
        values_(flow.constants.size()),
        fused_(flow.nodes.size()) {
    for (value_id id = 0; id < values_.size(); ++id) {
      if (flow.constants[id]) values_[id] = operand::of(flow.constants[id]);
    }
  }

  call_plan plan(std::vector<port> given) && {
    for (std::size_t i = 0; i < given.size(); ++i) {
      plan_.require_size(given[i].shape, given[i].kind);
      operand input = operand::packed(given[i].kind, given[i].shape);
      input.home = region::input;
      input.number = i;
      plan_.begin(flow_.inputs[i].name, "Cast");
      values_[flow_.input_values[i]] = cast_to(plan_, input, flow_.inputs[i].kind);
    }
    for (std::size_t index = 0; index < flow_.nodes.size(); ++index) {
      const node& each = flow_.nodes[index];
      if (fused_[index]) continue;
      plan_.begin(each.name, each.kind);
      on_behalf_of(each, [&] { each.packed ? add_layer(each) : add(each); });
    }
    std::vector<operand> results;
    for (std::size_t i = 0; i < flow_.outputs.size(); ++i) {
      plan_.begin(flow_.outputs[i].name, "Copy");
      results.push_back(laid_out(plan_, *values_[flow_.output_values[i]]));
    }
    call_plan finished = std::move(plan_).finish(results);
    finished.inputs = std::move(given);
    return finished;
  }

 private:
  void add(const node& each) {
    std::vector<std::optional<operand>> inputs;
    inputs.reserve(each.inputs.size());
    for (const value_id input : each.inputs)
      inputs.push_back(input == no_value ? std::nullopt : values_[input]);
    std::vector<operand> results = apply_operator(plan_, each, std::move(inputs));
    for (std::size_t i = 0; i < each.outputs.size(); ++i) {
      if (each.outputs[i] != no_value) values_[each.outputs[i]] = std::move(results[i]);
    }
  }

  void add_layer(const node& each) {
    const layer_call<> call{plan_, *each.packed, *values_[each.inputs[0]]};
    std::string kind = each.kind;
    value_id output = each.outputs[0];
    const auto reader = [&] {
      return uses_.only_reader(output) ? &flow_.nodes[*uses_.only_reader(output)] : nullptr;
    };
    const auto absorb = [&](const node& next) {
      fused_[*uses_.only_reader(output)] = true;
      kind += "+" + next.kind;
      output = next.outputs[0];
    };
    // The other addend must exist already. Of two layers that are added, the later one gets it.
    std::optional<operand> residual;
    if (const node* next = reader(); next != nullptr && next->kind == "Add") {
      const std::optional<operand>& other = values_[other_input(*next, output)];
      if (other && call.can_add(*other)) residual = other;
      if (residual) absorb(*next);
    }
    std::optional<pointwise> then;
    if (const node* next = reader();
        next != nullptr && next->input(1) == no_value && next->input(2) == no_value) {
      then = pointwise_of(*next);
      if (then) absorb(*next);
    }
    plan_.begin(each.name, kind);
    values_[output] = call.run(residual, then);
  }

  const dataflow& flow_;
  value_uses uses_;
  builder plan_;
  std::vector<std::optional<operand>> values_;
  std::vector<bool> fused_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_PLANNER_HPP
