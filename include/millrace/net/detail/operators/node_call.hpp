// One node as its operator sees it. An operator works out the shape of its result, asks the plan
// for the steps that compute it, and returns it.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_NODE_CALL_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_NODE_CALL_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/operators/table.hpp"
#include "millrace/net/detail/plan/builder.hpp"

namespace millrace::inline v1::detail {

using builder = plan_builder<>;

struct node_call {
  builder& plan;
  const node& subject;
  std::vector<std::optional<operand>> inputs;
  std::vector<operand> later_outputs = {};  ///< Those after the one that the operator returns.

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

  /// The attribute "axis", among those of the first input.
  [[nodiscard]] std::size_t axis(std::int64_t otherwise) const {
    return axis_among(subject.integer("axis", otherwise), input().rank());
  }
};

/// Whether an operator only moves the elements of its first input, which can then be of any kind.
inline bool only_moves(std::string_view kind) {
  constexpr std::array<std::string_view, 13> kinds{
      "DepthToSpace", "Expand", "Flatten", "Gather", "Identity",  "Reshape",  "Slice",
      "SpaceToDepth", "Split",  "Squeeze", "Tile",   "Transpose", "Unsqueeze"};
  return std::find(kinds.begin(), kinds.end(), kind) != kinds.end();
}

inline bool takes_bytes(const node& subject) {
  constexpr std::array<std::string_view, 12> kinds{
      "ArgMax",  "ArgMin", "Cast",           "CastLike", "Concat", "DequantizeLinear",
      "MaxPool", "Pad",    "QuantizeLinear", "Resize",   "Shape",  "Size"};
  return subject.rule != nullptr || only_moves(subject.kind) ||
         std::find(kinds.begin(), kinds.end(), subject.kind) != kinds.end();
}

/// Plans `subject`, whose weights are not packed, and returns all of its outputs.
template <class... OnUse>
std::vector<operand> apply_operator(builder& plan, const node& subject,
                                    std::vector<std::optional<operand>> inputs) {
  for (const std::optional<operand>& each : inputs) {
    if (each && each->is_byte() && !takes_bytes(subject))
      fail(errc::unsupported, "it is given 8-bit integers; cast or dequantise them first");
  }
  node_call call{plan, subject, std::move(inputs)};
  std::vector<operand> outputs{
      (subject.rule != nullptr ? subject.rule : find_operator(subject.kind)->rule)(call)};
  outputs.insert(outputs.end(), call.later_outputs.begin(), call.later_outputs.end());
  for (const operand& each : outputs) plan.require_size(each.shape, each.kind);
  return outputs;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_NODE_CALL_HPP
