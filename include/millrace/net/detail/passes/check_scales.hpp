// Rejects an invalid quantisation scale, and names the nearest layer in the error.
#ifndef MILLRACE_NET_DETAIL_PASSES_CHECK_SCALES_HPP
#define MILLRACE_NET_DETAIL_PASSES_CHECK_SCALES_HPP

#include <algorithm>
#include <vector>

#include "millrace/net/detail/qdq.hpp"

namespace millrace::inline v1::detail {

/// The nearest layer upstream of a Q/DQ node, or else downstream, or else the node itself.
inline const node* layer_beside(const node& given, const dataflow& flow) {
  const auto has = [](const std::vector<value_id>& list, value_id value) {
    return std::find(list.begin(), list.end(), value) != list.end();
  };
  for (const bool upstream : {true, false}) {
    const node* at = &given;
    for (int hop = 0; hop < 3 && !at->inputs.empty(); ++hop) {
      const auto found = std::find_if(flow.nodes.begin(), flow.nodes.end(), [&](const node& each) {
        return upstream ? has(each.outputs, at->inputs[0]) : has(each.inputs, at->outputs[0]);
      });
      if (found == flow.nodes.end()) break;
      at = &*found;
      if (at->has(trait::convolves | trait::deconvolves | trait::multiplies_matrices)) return at;
    }
  }
  return &given;
}

inline void check_scales(const node& given, const dataflow& flow) {
  const constant* scales =
      is_quantize(given) || is_dequantize(given) ? flow.reals(given.inputs[1]) : nullptr;
  if (scales == nullptr) return;
  const auto wrong = std::find_if_not(scales->floats.begin(), scales->floats.end(), is_scale);
  if (wrong != scales->floats.end())
    on_behalf_of(*layer_beside(given, flow),
                 [&] { require_scale(*wrong, concat('"', given.name, '"')); });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_CHECK_SCALES_HPP
