// Builds the node list of a graph that is being exported, and tracks each tensor's ONNX type.
#ifndef MILLRACE_NET_DETAIL_ONNX_EXPORT_REWRITER_HPP
#define MILLRACE_NET_DETAIL_ONNX_EXPORT_REWRITER_HPP

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/onnx/element_types.hpp"

namespace millrace::inline v1::detail::onnx {

struct rewriter {
  dataflow flow;
  std::int64_t opset;  ///< Of the file to write.
  element_types types = {};
  std::string subject = {};  ///< The name of the node being rewritten, which new nodes take.

  value_id add(shared_constant values) {
    const std::int64_t type = type_of(values->kind);
    const value_id added = flow.add(std::move(values));
    types.set(added, type);
    return added;
  }
  value_id add(constant values) { return add(std::make_shared<const constant>(std::move(values))); }
  value_id scalar(float value) { return add(constant{{}, std::vector{value}}); }
  value_id list(const integer_list& values) { return add({{values.size()}, values}); }

  void emit(node made) {
    while (!made.inputs.empty() && made.inputs.back() == no_value) made.inputs.pop_back();
    made.op = find_operator(made.kind);
    types.infer(made);
    flow.nodes.push_back(std::move(made));
  }

  /// Appends a node, and returns its output: `result`, or else a new tensor.
  value_id emit(std::string kind, std::vector<value_id> inputs,
                std::vector<attribute> attributes = {}, value_id result = no_value) {
    if (result == no_value) result = flow.add(nullptr);
    emit(node{subject, std::move(kind), std::move(inputs), {result}, std::move(attributes)});
    return result;
  }

  value_id cast(value_id x, std::int64_t type, value_id result = no_value) {
    return emit("Cast", {x}, {{"to", {type}}}, result);
  }

  /// For the few inputs that ONNX requires to be int32. Constants stay constants.
  value_id as_int32(value_id x) {
    if (x == no_value || types.of(x) != int64_type) return x;
    if (!flow.constants[x]) return cast(x, int32_type);
    const value_id narrow = flow.add(flow.constants[x]);
    types.set(narrow, int32_type);
    if (flow.origin.names.contains(x)) flow.origin.names[narrow] = flow.origin.names[x];
    return narrow;
  }
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_EXPORT_REWRITER_HPP
