// Turns a compiled graph into a list of steps for one shape of input.
#ifndef MILLRACE_NET_DETAIL_PLANNER_HPP
#define MILLRACE_NET_DETAIL_PLANNER_HPP

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "millrace/net/detail/evaluate.hpp"
#include "millrace/net/detail/operations.hpp"
#include "millrace/net/detail/uses.hpp"
#include "millrace/net/detail/workspace.hpp"

namespace millrace::inline v1::detail {

struct call_plan {
  struct step {
    std::string name;
    std::string kind;
    binding bound;
    std::vector<place> inputs = {};
    std::size_t output_offset = 0;

    void run(const call_memory& memory, const executor_ref& threads) const {
      if (std::count(bound.shape.begin(), bound.shape.end(), 0) != 0) return;
      bound.run({memory, inputs, memory.workspace + output_offset, threads});
    }
  };

  struct result {
    dims shape;
    place where;
  };

  dims input_shape;
  std::vector<step> steps = {};
  std::vector<result> results = {};
  std::size_t workspace_bytes = 0;
  std::vector<shared_constant> constants = {};  ///< Keeps alive those that places point to.
};

/// Works out every shape, computes what follows from shapes alone, fuses residual additions and
/// activations into layers, and finds room for the rest.
template <class... OnUse>
class planner {
 public:
  planner(const dataflow& flow, const dims& input_shape, std::size_t max_tensor_bytes)
      : flow_{flow},
        uses_{flow},
        max_bytes_{max_tensor_bytes},
        values_(flow.constants.size()),
        plan_{input_shape} {
    require_size_within(input_shape, max_bytes_);
    values_[0] = slot{{input_shape}};
    for (value_id id = 1; id < values_.size(); ++id) {
      if (const shared_constant& known = flow.constants[id])
        values_[id] = slot{{known->shape, known}};
    }
  }

  call_plan plan() && {
    for (const node& each : flow_.nodes) {
      if (!fused_.contains(&each)) on_behalf_of(each, [&] { add(each); });
    }
    for (const value_id output : flow_.outputs) {
      if (values_[output]->facts.integer())
        fail(errc::unsupported, "an output holds integers, not float32");
      note_use(output);
    }
    plan_.workspace_bytes = lay_out(buffers_);
    for (std::size_t i = 0; i < plan_.steps.size(); ++i) {
      for (const value_id input : step_inputs_[i]) plan_.steps[i].inputs.push_back(place_of(input));
      plan_.steps[i].output_offset = buffers_[i].offset;
    }
    for (const value_id output : flow_.outputs) {
      plan_.results.push_back({values_[output]->facts.shape, place_of(output)});
    }
    return std::move(plan_);
  }

 private:
  struct slot {
    operand facts;
    std::optional<std::size_t> buffer = {};  ///< Also the step that writes it. None for the input.
  };

  [[nodiscard]] std::vector<operand> operands_of(const node& reader) const {
    std::vector<operand> in;
    in.reserve(reader.inputs.size());
    for (const value_id input : reader.inputs) in.push_back(values_[input]->facts);
    return in;
  }

  void add(node each) {
    binding bound = bind_operation(each.action, operands_of(each));
    if (const auto* layer = std::get_if<op::layer>(&each.action)) {
      fuse_residual(each, bound.shape);
      const std::optional<op::pointwise> then = fuse_activation(each);
      bound = bind_to(*layer, operands_of(each), then);
    }
    require_size_within(bound.shape, max_bytes_);

    if (const std::vector<operand> in = operands_of(each); all_known(in) || !bound.reads_inputs) {
      values_[each.output] = slot{{bound.shape, evaluate(bound, in)}};
    } else if (!bound.run) {
      values_[each.output] = slot{{bound.shape}, values_[each.inputs[0]]->buffer};
    } else {
      add_step(each, std::move(bound));
    }
  }

  void add_step(const node& each, binding bound) {
    const std::size_t index = plan_.steps.size();
    for (const value_id input : each.inputs) note_use(input);
    buffer_need need{element_count(bound.shape) * sizeof(float), index, index};
    if (bound.may_overwrite) {
      // Not if the step also reads the same memory as another input, perhaps at other places.
      const auto buffer = values_[each.inputs[*bound.may_overwrite]]->buffer;
      const auto shares = [&](value_id input) { return values_[input]->buffer == buffer; };
      if (std::count_if(each.inputs.begin(), each.inputs.end(), shares) == 1)
        need.may_replace = buffer;
    }
    buffers_.push_back(need);
    values_[each.output] = slot{{bound.shape}, index};
    step_inputs_.push_back(each.inputs);
    plan_.steps.push_back({each.name, each.kind, std::move(bound)});
  }

  [[nodiscard]] const node* only_reader(const node& maker) const {
    const auto index = uses_.only_reader(maker.output);
    return index ? &flow_.nodes[*index] : nullptr;
  }

  void absorb(node& layer, const node& reader) {
    layer.kind += "+" + reader.kind;
    layer.output = reader.output;
    fused_.insert(&reader);
  }

  // The other addend must exist already. Of two layers that are added, the later one gets it.
  void fuse_residual(node& layer, const dims& shape) {
    const node* reader = only_reader(layer);
    if (reader == nullptr || !is_addition(*reader)) return;
    const value_id residual = other_input(*reader, layer.output);
    const auto& found = values_[residual];
    if (!found || found->facts.shape != shape || found->facts.integer()) return;
    layer.inputs.push_back(residual);
    absorb(layer, *reader);
  }

  std::optional<op::pointwise> fuse_activation(node& layer) {
    const node* reader = only_reader(layer);
    if (reader == nullptr || !std::holds_alternative<op::pointwise>(reader->action)) return {};
    absorb(layer, *reader);
    return std::get<op::pointwise>(reader->action);
  }

  void note_use(value_id value) {
    if (const auto buffer = values_[value]->buffer)
      buffers_[*buffer].last_step = plan_.steps.size();
  }

  place place_of(value_id value) {
    const slot& found = *values_[value];
    if (found.buffer) return {.offset = buffers_[*found.buffer].offset};
    if (!found.facts.known) return {place::region::input};
    return {place::region::constant, plan_.constants.emplace_back(found.facts.known)->data()};
  }

  const dataflow& flow_;
  value_uses uses_;
  std::size_t max_bytes_;
  std::vector<std::optional<slot>> values_;
  std::set<const node*> fused_;
  std::vector<buffer_need> buffers_;
  std::vector<std::vector<value_id>> step_inputs_;
  call_plan plan_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLANNER_HPP
