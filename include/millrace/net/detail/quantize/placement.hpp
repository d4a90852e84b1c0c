// Chooses the tensors of a float32 graph to quantise.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_PLACEMENT_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_PLACEMENT_HPP

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "millrace/net/detail/passes/pack_layers.hpp"
#include "millrace/net/detail/plan/quantized_steps.hpp"

namespace millrace::inline v1::detail {

/// Chooses layer inputs, and tensors that feed only those through operators with int8 kernels. An
/// operator that only selects elements puts its inputs and outputs in one group, with one scale.
class qdq_placement {
 public:
  /// `int8_weights` are the weights of the layers that are to run in int8.
  qdq_placement(const dataflow& flow, std::set<value_id> int8_weights)
      : flow_{flow}, uses_{flow}, int8_weights_{std::move(int8_weights)} {
    for (std::size_t index = flow.nodes.size(); index-- > 0;) visit(index);
    for (const auto& [value, found] : marks_) chosen.emplace_back(found).group = group_of(value);
    std::stable_sort(chosen.begin(), chosen.end(),
                     [](const choice& a, const choice& b) { return a.layer < b.layer; });
  }

  struct choice {
    value_id value;
    value_id group;
    std::size_t layer;  ///< The downstream layer, which names it in errors.
    /// Whether it needs a histogram: a consumer does arithmetic on it, not just selection.
    bool is_observed = false;
    float floor = -activation::infinity;  ///< The range need not reach below this.
  };

  std::vector<choice> chosen;  ///< In the order of their layers.
  std::vector<std::size_t> layers;
  /// The consumers that take each tensor's quantised form. Any other keeps the float32 one.
  std::multimap<value_id, std::size_t> consumers;

 private:
  value_id group_of(value_id value) {
    while (marks_[value].group != value)
      value = marks_[value].group = marks_[marks_[value].group].group;
    return value;
  }

  /// Marks an input of the visited node. Skips constants, and tensors that are quantised already.
  bool choose(value_id value, std::size_t layer, bool observe = true) {
    const node* producer = producer_of(value, flow_, uses_);
    if (value == no_value || flow_.constants[value] || (producer && is_dequantize(*producer)))
      return false;
    choice& made = marks_.try_emplace(value, choice{value, value, layer}).first->second;
    made.layer = layer;
    made.is_observed |= observe;
    consumers.emplace(value, visited_);
    return true;
  }

  void visit(std::size_t index) {
    const node& each = flow_.nodes[visited_ = index];
    if (each.has(trait::reads_shape)) consumers.emplace(each.inputs[0], index);
    if (is_layer(each, flow_)) {
      if (!int8_weights_.contains(each.inputs[1])) return;
      layers.push_back(index);
      choose(each.inputs[0], index);
      return;
    }
    std::vector<value_id> outputs;
    for (const value_id output : each.outputs) {
      if (output != no_value && uses_.count(output) != 0)
        outputs.push_back(each.has(trait::adds) ? after_clamp(output) : output);
    }
    const auto is_only_quantized = [&](value_id output) {
      return marks_.contains(output) && consumers.count(output) == uses_.count(output);
    };
    if (outputs.empty() || !std::all_of(outputs.begin(), outputs.end(), is_only_quantized)) return;
    const std::size_t layer = marks_[outputs[0]].layer;
    if (each.has(trait::adds)) choose_addends(each, layer);
    if (const auto function = pointwise_of(each))
      choose_for_table(*function, each.inputs[0], layer);
    if (each.has(trait::averages) || (each.has(trait::resizes) && !picks_elements(each)))
      choose(each.inputs[0], layer);
    for (const value_id input : picked_by(each)) {
      if (!choose(input, layer, false)) continue;
      for (const value_id output : outputs) marks_[group_of(output)].group = group_of(input);
    }
  }

  /// The inputs that share the output's scale. Slices of a network input do not: units may differ.
  [[nodiscard]] std::span<const value_id> picked_by(const node& given) const {
    if (given.has(trait::concatenates)) return given.inputs;
    const bool parts_an_input = given.has(trait::slices) && !uses_.producer(given.inputs[0]);
    return std::span{given.inputs}.first(
        picks_elements(given) && !given.has(trait::gathers) && !parts_an_input ? 1 : 0);
  }

  [[nodiscard]] value_id after_clamp(value_id value) const {
    const auto consumer = uses_.only_consumer(value);
    const auto function = consumer ? pointwise_of(flow_.nodes[*consumer]) : std::nullopt;
    return function && function->kind == formula::clamp ? flow_.nodes[*consumer].outputs[0] : value;
  }

  /// The layer that produces `value` once the constants after it are folded in.
  [[nodiscard]] std::optional<std::size_t> layer_producing(value_id value) const {
    while (uses_.only_consumer(value) && uses_.producer(value)) {
      const node& producer = *producer_of(value, flow_, uses_);
      if (is_layer(producer, flow_)) return uses_.producer(value);
      if (!producer.has(trait::normalizes_batch | trait::adds | trait::multiplies)) break;
      const bool first_is_known = flow_.constants[producer.inputs[0]] != nullptr;
      if (!first_is_known && !flow_.constants[producer.inputs[1]]) break;
      value = producer.inputs[first_is_known ? 1 : 0];
    }
    return std::nullopt;
  }

  /// A lookup table is several times faster than computing a smooth activation.
  void choose_for_table(const pointwise& function, value_id input, std::size_t layer) {
    const bool is_silu =
        (function.kind == formula::swish && function.y == 1) || function.kind == formula::mish;
    const bool is_gelu = function.kind == formula::gelu || function.kind == formula::gelu_tanh;
    // Below these floors, each activation is within 0.003 of 0.
    if ((is_silu || is_gelu) && layer_producing(input) && choose(input, layer))
      marks_[input].floor = is_silu ? -8 : -3.5F;
    if (function.kind == formula::hard_swish && layer_producing(input) && choose(input, layer))
      marks_[input].floor = -3;
  }

  /// Skips an addend whose layer fuses the Add, since that addend is never stored.
  void choose_addends(const node& sum, std::size_t layer) {
    if (flow_.constants[sum.inputs[0]] || flow_.constants[sum.inputs[1]]) return;
    for (const value_id addend : sum.inputs) {
      if (addend != no_value &&
          !(layer_producing(addend) > uses_.producer(other_input(sum, addend))))
        choose(addend, layer);
    }
  }

  const dataflow& flow_;
  value_uses uses_;
  std::set<value_id> int8_weights_;
  std::map<value_id, choice> marks_;
  std::size_t visited_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_PLACEMENT_HPP
