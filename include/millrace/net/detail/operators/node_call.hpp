// The arguments of an operator. An operator infers its output's shape, adds the steps that compute
// the output to the plan, and returns the output.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_NODE_CALL_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_NODE_CALL_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/plan/builder.hpp"

namespace millrace::inline v1::detail {

using builder = plan_builder<>;

struct node_call {
  builder& plan;
  const node& subject;
  std::vector<std::optional<operand>> inputs;
  std::vector<operand> later_outputs = {};  ///< Outputs after the first, which is returned.

  [[nodiscard]] bool has(std::size_t index) const noexcept {
    return index < inputs.size() && inputs[index];
  }

  [[nodiscard]] const operand& input(std::size_t index = 0) const {
    if (!has(index)) fail(errc::corrupt, "it lacks input ", index);
    return *inputs[index];
  }

  [[nodiscard]] const operand& reals(std::size_t index = 0) const {
    if (!input(index).is_float())
      fail(errc::unsupported, "it is given integers, and takes only float32");
    return input(index);
  }

  [[nodiscard]] std::vector<operand> all_inputs() const {
    std::vector<operand> all{input()};
    while (all.size() < inputs.size()) all.push_back(input(all.size()));
    return all;
  }

  /// The attribute "axis", resolved against the first input's rank.
  [[nodiscard]] std::size_t axis(std::int64_t otherwise) const {
    return axis_among(subject.integer("axis", otherwise), input().rank());
  }
};

/// Plans `subject`, whose weights are not packed, and returns all of its outputs.
inline std::vector<operand> apply_operator(builder& plan, const node& subject,
                                           std::vector<std::optional<operand>> inputs) {
  for (const std::optional<operand>& each : inputs) {
    if (each && each->is_byte() &&
        !subject.has(trait::takes_bytes | trait::moves_only | trait::reads_shape))
      fail(errc::unsupported, "it is given 8-bit integers; cast or dequantise them first");
  }
  node_call call{plan, subject, std::move(inputs)};
  std::vector<operand> outputs{subject.op->rule(call)};
  outputs.insert(outputs.end(), call.later_outputs.begin(), call.later_outputs.end());
  for (const operand& each : outputs) plan.require_size(each.shape, each.kind);
  return outputs;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_NODE_CALL_HPP
