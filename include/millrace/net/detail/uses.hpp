// Who reads each value of a graph.
#ifndef MILLRACE_NET_DETAIL_USES_HPP
#define MILLRACE_NET_DETAIL_USES_HPP

#include <cstddef>
#include <optional>
#include <vector>

#include "millrace/net/detail/operations.hpp"

namespace millrace::inline v1::detail {

class value_uses {
 public:
  explicit value_uses(const dataflow& flow)
      : counts_(flow.constants.size()), readers_(flow.constants.size()) {
    for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
      for (const value_id input : flow.nodes[index].inputs) {
        ++counts_[input];
        readers_[input] = index;
      }
    }
    for (const value_id output : flow.outputs) ++counts_[output];
  }

  /// The node that reads `value`, if nothing else does and it is no output. It can be fused.
  [[nodiscard]] std::optional<std::size_t> only_reader(value_id value) const {
    return counts_[value] == 1 ? readers_[value] : std::nullopt;
  }

  /// Forgets one use, and tells whether it was the last.
  bool release(value_id value) { return --counts_[value] == 0; }

 private:
  std::vector<std::size_t> counts_;
  std::vector<std::optional<std::size_t>> readers_;
};

/// The input of a node with two that is not `value`.
inline value_id other_input(const node& reader, value_id value) {
  return reader.inputs[reader.inputs[0] == value ? 1 : 0];
}

inline bool is_addition(const node& candidate) {
  const auto* action = std::get_if<op::binary>(&candidate.action);
  return action != nullptr && action->kind == op::binary::function::add && !action->per_channel;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_USES_HPP
