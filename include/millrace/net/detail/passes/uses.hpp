// The producer and the consumers of each tensor in a graph.
#ifndef MILLRACE_NET_DETAIL_PASSES_USES_HPP
#define MILLRACE_NET_DETAIL_PASSES_USES_HPP

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/qdq.hpp"

namespace millrace::inline v1::detail {

class value_uses {
 public:
  explicit value_uses(const dataflow& flow)
      : counts_(flow.constants.size()),
        consumers_(flow.constants.size()),
        producers_(flow.constants.size()) {
    for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
      for (const value_id input : flow.nodes[index].inputs) {
        if (input == no_value) continue;
        ++counts_[input];
        consumers_[input] = index;
      }
      for (const value_id output : flow.nodes[index].outputs) {
        if (output != no_value) producers_[output] = index;
      }
    }
    for (const value_id output : flow.output_values) ++counts_[output];
  }

  /// The consumer of `value`, if there is just one and `value` is no graph output. It can be fused.
  [[nodiscard]] std::optional<std::size_t> only_consumer(value_id value) const {
    return counts_[value] == 1 ? consumers_[value] : std::nullopt;
  }

  /// The number of node inputs and graph outputs that refer to `value`.
  [[nodiscard]] std::size_t count(value_id value) const { return counts_[value]; }

  [[nodiscard]] std::optional<std::size_t> producer(value_id value) const {
    return producers_[value];
  }

  /// Drops one use of each of `values`, and frees constants with no use left, so that peak memory
  /// is little more than one copy of the model.
  void release(std::span<const value_id> values, dataflow& flow) {
    for (const value_id value : values) {
      if (value != no_value && --counts_[value] == 0) flow.constants[value].reset();
    }
  }

 private:
  std::vector<std::size_t> counts_;
  std::vector<std::optional<std::size_t>> consumers_;
  std::vector<std::optional<std::size_t>> producers_;
};

/// Null if `value` is a graph input, a constant or `no_value`.
inline const node* producer_of(value_id value, const dataflow& flow, const value_uses& uses) {
  return value != no_value && uses.producer(value) ? &flow.nodes[*uses.producer(value)] : nullptr;
}

/// The input's quantisation, if `given` is a per-tensor DequantizeLinear.
inline std::optional<quant_params> dequantized_by(const node& given, const dataflow& flow,
                                                  const value_uses& uses) {
  if (!is_dequantize(given)) return std::nullopt;
  element_kind kind = element_kind::real;
  if (const node* producer = producer_of(given.inputs[0], flow, uses);
      producer && is_quantize(*producer)) {
    if (const auto made = quant_params_of(*producer, flow)) kind = kind_of(*made);
  }
  for (std::size_t i = 0; i < flow.inputs.size() && given.input(2) == no_value; ++i) {
    if (flow.input_values[i] == given.inputs[0]) kind = flow.inputs[i].kind;
  }
  return quant_params_of(given, flow, kind);
}

/// The input of a binary node that is not `value`.
inline value_id other_input(const node& consumer, value_id value) {
  return consumer.inputs[consumer.inputs[0] == value ? 1 : 0];
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_USES_HPP
