// The operand for each value of a graph that has been planned so far.
#ifndef MILLRACE_NET_DETAIL_PLAN_VALUES_HPP
#define MILLRACE_NET_DETAIL_PLAN_VALUES_HPP

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/quantized_operand.hpp"

namespace millrace::inline v1::detail {

/// A DequantizeLinear's output stays quantised until a consumer needs floats.
template <class... OnUse>
class planned_values {
 public:
  planned_values(const dataflow& flow, builder& plan) : plan_{plan}, plain_(flow.constants.size()) {
    for (value_id id = 0; id < plain_.size(); ++id) {
      if (flow.constants[id]) plain_[id] = operand::of(flow.constants[id]);
    }
  }

  void set(value_id id, operand value) { plain_[id] = std::move(value); }
  void set(value_id id, quantized_operand value) { quantized_.emplace(id, std::move(value)); }

  [[nodiscard]] bool has(value_id id) const { return plain_[id] || quantized_.contains(id); }

  /// Null unless tensor `id` is held in quantised form.
  [[nodiscard]] const quantized_operand* quantized(value_id id) const {
    const auto found = quantized_.find(id);
    return found != quantized_.end() ? &found->second : nullptr;
  }

  /// Whether tensor `id` is a single constant float, with at most `rank` axes.
  [[nodiscard]] bool is_known_scalar(value_id id, std::size_t rank) {
    const operand& value = as_stored(id);
    return value.known && value.count() == 1 && value.rank() <= rank && plain(id).is_float();
  }

  /// The first call for a quantised tensor adds the step that dequantises it.
  const operand& plain(value_id id) {
    if (!plain_[id]) plain_[id] = dequantized(plan_, quantized_.at(id));
    return *plain_[id];
  }

  /// The 8-bit data of a quantised tensor, or else `plain(id)`. Adds no step.
  const operand& as_stored(value_id id) {
    return quantized(id) != nullptr ? quantized(id)->data : plain(id);
  }

  /// A node's inputs, dequantised. With `takes_stored`, the first is left as it is stored.
  std::vector<std::optional<operand>> inputs_of(const node& given, bool takes_stored) {
    std::vector<std::optional<operand>> inputs(given.inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (const value_id id = given.inputs[i]; id != no_value)
        inputs[i] = i == 0 && takes_stored ? as_stored(id) : plain(id);
    }
    return inputs;
  }

 private:
  builder& plan_;
  std::vector<std::optional<operand>> plain_;
  std::map<value_id, quantized_operand> quantized_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_VALUES_HPP
