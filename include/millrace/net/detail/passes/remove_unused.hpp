// Drops the nodes and constants that no output depends on.
#ifndef MILLRACE_NET_DETAIL_PASSES_REMOVE_UNUSED_HPP
#define MILLRACE_NET_DETAIL_PASSES_REMOVE_UNUSED_HPP

#include <algorithm>
#include <cstddef>
#include <vector>

#include "millrace/net/detail/dataflow.hpp"

namespace millrace::inline v1::detail {

inline void remove_unused(dataflow& flow) {
  std::vector<bool> needed(flow.constants.size());
  for (const value_id output : flow.output_values) needed[output] = true;
  const auto is_unused = [&](const node& each) {
    return std::none_of(each.outputs.begin(), each.outputs.end(),
                        [&](value_id output) { return output != no_value && needed[output]; });
  };
  for (std::size_t index = flow.nodes.size(); index-- > 0;) {
    if (is_unused(flow.nodes[index])) continue;
    for (const value_id input : flow.nodes[index].inputs) {
      if (input != no_value) needed[input] = true;
    }
  }
  std::erase_if(flow.nodes, is_unused);
  for (value_id value = 0; value < needed.size(); ++value) {
    if (!needed[value]) flow.constants[value].reset();
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_REMOVE_UNUSED_HPP
