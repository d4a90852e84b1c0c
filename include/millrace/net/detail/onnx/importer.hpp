// Translates a parsed ONNX model into a graph, or lists all that stands in the way.
#ifndef MILLRACE_NET_DETAIL_ONNX_IMPORTER_HPP
#define MILLRACE_NET_DETAIL_ONNX_IMPORTER_HPP

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <queue>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/onnx/operators.hpp"
#include "millrace/net/graph.hpp"

namespace millrace::inline v1::detail::onnx {

class importer {
 public:
  importer(const model_message& model, const tensor_origin& origin)
      : state_{origin}, graph_{graph_of(model)} {
    for (const auto& opset : model.opsets) {
      if (is_standard_domain(opset.domain)) state_.opset = opset.version;
    }
    if (state_.opset <= 0)
      fail(errc::corrupt, "it names no opset, so it is cut short or is no ONNX model");
    if (state_.opset > latest_opset)
      refuse("opset ", state_.opset, "; export it with ", latest_opset, " or lower");
    for (const node_message& each : graph_.nodes)
      used_.insert(each.inputs.begin(), each.inputs.end());
    for (const port_message& output : graph_.outputs) used_.insert(output.name);
    used_.erase("");
  }

  dataflow import() && {
    if (!graph_.sparse_initializers.empty()) {
      fail(errc::unsupported,
           "its weights are stored as sparse initializers; store them with their zeros");
    }
    for (const tensor_message& tensor : graph_.initializers) {
      if (!used_.contains(tensor.name)) continue;
      state_.define(tensor.name, state_.add_tensor(tensor, concat("tensor \"", tensor.name, "\"")));
    }
    import_inputs();
    import_nodes();
    for (const port_message& output : graph_.outputs) {
      const auto found = state_.names.find(output.name);
      if (found == state_.names.end())
        fail(errc::corrupt, "nothing makes the output \"", output.name, "\"");
      if (output.type.tensor.element != 0) require_floats(output, "output");
      state_.flow.outputs.push_back(found->second);
      state_.flow.output_names.emplace_back(output.name);
    }
    if (!state_.refusals.empty()) {
      std::string list;
      for (const std::string& refusal : state_.refusals) list += "\n  " + printable(refusal);
      fail(errc::unsupported, "it uses what Millrace does not support:", list.c_str());
    }
    return std::move(state_.flow);
  }

 private:
  static const graph_message& graph_of(const model_message& model) {
    if (!model.graph)
      fail(errc::corrupt, "it has no graph, so it is cut short or is no ONNX model");
    return *model.graph;
  }

  template <class... Parts>
  void refuse(const Parts&... parts) {
    state_.refusals.push_back(concat(parts...));
  }

  void require_floats(const port_message& port, std::string_view role) {
    const std::int64_t type = port.type.tensor.element;
    if (type != float32) refuse(role, " \"", port.name, "\": type ", type_name(type));
  }

  void import_inputs() {
    std::set<std::string_view> initialized;
    for (const tensor_message& tensor : graph_.initializers) initialized.insert(tensor.name);
    bool first = true;
    for (const port_message& input : graph_.inputs) {
      if (initialized.contains(input.name)) continue;
      state_.define(input.name, 0);
      if (!std::exchange(first, false)) {
        refuse("input \"", input.name, "\": a second input");
        continue;
      }
      require_floats(input, "input");
      const auto& shape = input.type.tensor.shape;
      const port_message::shape_message any_nchw{std::vector<port_message::dimension>(4)};
      for (const auto& dimension : (shape ? *shape : any_nchw).dimensions) {
        const std::int64_t size = dimension.size.value_or(-1);
        state_.flow.input_shape.push_back(size < 0 ? varying : static_cast<std::size_t>(size));
      }
    }
    if (first) refuse("a graph with no input");
  }

  // Each node as soon as its inputs exist, and otherwise in the file's order.
  void import_nodes() {
    const std::vector<node_message>& nodes = graph_.nodes;
    std::multimap<std::string_view, std::size_t> waiting;
    std::vector<std::size_t> missing(nodes.size());
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      for (const std::string_view input : nodes[index].inputs) {
        if (input.empty() || state_.names.contains(input)) continue;
        waiting.emplace(input, index);
        ++missing[index];
      }
      if (missing[index] == 0) ready.push(index);
    }
    while (!ready.empty()) {
      const node_message& next = nodes[ready.top()];
      ready.pop();
      import_node(next);
      for (const std::string_view output : next.outputs) {
        for (auto entry = waiting.extract(output); entry; entry = waiting.extract(output)) {
          if (--missing[entry.mapped()] == 0) ready.push(entry.mapped());
        }
      }
    }
    if (waiting.empty()) return;
    const auto stuck =
        std::ranges::min_element(waiting, {}, [](const auto& entry) { return entry.second; });
    fail(errc::corrupt, "node \"", name_of(nodes[stuck->second]), "\" needs \"", stuck->first,
         "\", which nothing makes or which is part of a cycle");
  }

  void import_node(const node_message& message) {
    node_reader node{message, state_};
    const auto found = operator_importers().find(message.kind);
    const bool known = found != operator_importers().end() && is_standard_domain(message.domain);
    value_id result = 0;
    if (known) {
      result = found->second(node);
      node.finish();
    } else {
      node.refuse("the operator", message.domain.empty() ? "" : " of domain ", message.domain);
      // A stand-in, so that the nodes after it can be examined too.
      std::vector<value_id> inputs;
      for (std::size_t i = 0; i < node.input_count(); ++i) {
        if (node.has_input(i)) inputs.push_back(node.input(i));
      }
      result = node.emit(op::concat{}, inputs);
    }
    for (std::size_t i = 0; i < message.outputs.size(); ++i) {
      const std::string_view output = message.outputs[i];
      if (known && i > 0 && used_.contains(output))
        node.refuse("output ", i, " (\"", output, "\")");
      if (!output.empty()) state_.define(output, result);
    }
  }

  importer_state state_;
  const graph_message& graph_;
  std::set<std::string_view> used_;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_IMPORTER_HPP
