// Rewrites a graph as standard ONNX of one opset, with the types and shapes of its ports declared.
#ifndef MILLRACE_NET_DETAIL_ONNX_EXPORT_EXPORTER_HPP
#define MILLRACE_NET_DETAIL_ONNX_EXPORT_EXPORTER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "millrace/net/detail/call.hpp"
#include "millrace/net/detail/onnx/export/layers.hpp"
#include "millrace/net/detail/onnx/export/opsets.hpp"
#include "millrace/net/detail/passes/fold_constants.hpp"
#include "millrace/net/graph.hpp"

namespace millrace::inline v1::detail::onnx {

/// Its nodes are standard, and `types` has the type that each constant and port is stored in.
struct exported_graph : rewriter {
  std::vector<declared_shape> input_shapes = {};
  std::vector<declared_shape> output_shapes = {};
};

inline declared_shape declared(const dims& shape) {
  declared_shape result;
  for (const std::size_t extent : shape) result.push_back({extent});
  return result;
}

/// ONNX requires the rank of each output. Planning finds it, with usual sizes for dynamic inputs.
/// The dimensions are left to each runtime, since the checker rounds some unlike any of them.
inline std::vector<declared_shape> planned_output_shapes(const dataflow& flow) {
  const auto network = compile_network(graph{flow}, {kernel_kind::dense, 1, {}});
  std::string failure;
  for (const auto& [second, others] :
       {std::pair{256U, 256U}, {3U, 256U}, {3U, 224U}, {1U, 256U}, {1U, 1U}}) {
    std::vector<port> inputs = flow.inputs;
    for (port& input : inputs) {
      for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
        if (input.shape[axis] == varying)
          input.shape[axis] = axis == 0 ? 1 : axis == 1 ? second : others;
      }
    }
    try {
      std::vector<declared_shape> shapes;
      for (const dims& shape : output_shapes_of(*network, std::move(inputs)))
        shapes.push_back(declared(dims(shape.size(), varying)));
      return shapes;
    } catch (const error& cause) {
      if (failure.empty()) failure = cause.what();
    }
  }
  fail(errc::unsupported, "the ranks of its outputs are unknown, since it takes no usual size of ",
       "input; give its inputs the sizes that they must have (", failure, ")");
}

class exporter {
 public:
  explicit exporter(dataflow flow) : out_{{std::move(flow), 0}} {}

  exported_graph run() && {
    dataflow& flow = out_.flow;
    if (flow.outputs.empty()) fail(errc::invalid_argument, "the graph has no output");
    declare_shapes();
    remove_unused(flow);
    out_.opset = opset_for(flow);
    for (value_id value = 0; value < flow.constants.size(); ++value) {
      const bool is_deferred = flow.deferred.contains(value);
      if (flow.constants[value])
        out_.types.set(value, is_deferred ? float32_type : type_of(flow.constants[value]->kind));
    }
    std::vector<node> nodes = std::exchange(flow.nodes, {});
    const std::vector<value_id> widened_inputs = flow.input_values;
    for (std::size_t i = 0; i < flow.inputs.size(); ++i) export_input(i);
    for (node& each : nodes) on_behalf_of(each, [&] { export_node(each); });
    for (std::size_t i = 0; i < flow.outputs.size(); ++i) export_output(i, widened_inputs);
    remove_unused(flow);
    return std::move(out_);
  }

 private:
  [[nodiscard]] const declared_port* declaration_of(const port& given) const {
    const auto found = out_.flow.origin.ports.find(given.name);
    return found != out_.flow.origin.ports.end() ? &found->second : nullptr;
  }

  /// The file's own type, such as float16 or int32, unless the port's kind has changed since.
  [[nodiscard]] std::int64_t stored_type(const port& given, std::int64_t computed) const {
    const declared_port* found = declaration_of(given);
    const bool is_narrow = found != nullptr && element_code_of(found->type).is_narrow();
    return is_narrow && type_of(element_code_of(found->type).kind) == computed ? found->type
                                                                               : computed;
  }

  void declare_shapes() {
    for (const port& input : out_.flow.inputs) {
      const declared_port* found = declaration_of(input);
      declared_shape& shape = out_.input_shapes.emplace_back(declared(input.shape));
      if (found == nullptr || !found->shape || found->shape->size() != shape.size()) continue;
      for (std::size_t i = 0; i < shape.size(); ++i) shape[i].name = (*found->shape)[i].name;
    }
    std::vector<declared_shape> planned;
    for (const port& output : out_.flow.outputs) {
      const declared_port* found = declaration_of(output);
      const bool is_declared = found != nullptr && found->shape;
      if (!is_declared && planned.empty()) planned = planned_output_shapes(out_.flow);
      out_.output_shapes.push_back(is_declared ? *found->shape
                                               : planned[out_.output_shapes.size()]);
    }
  }

  void export_input(std::size_t index) {
    const port& input = out_.flow.inputs[index];
    const std::int64_t computed = type_of(input.kind);
    const std::int64_t stored = stored_type(input, computed);
    value_id& value = out_.flow.input_values[index];
    const value_id widened = value;
    if (stored != computed) value = out_.flow.add(nullptr);
    out_.types.set(value, stored);
    out_.subject = input.name;
    if (stored != computed) out_.cast(value, computed, widened);
    port_values_.insert(value);
  }

  void export_node(node given) {
    out_.subject = given.name;
    if (given.op == nullptr) given.op = find_operator(given.kind);
    if (given.inputs.empty()) {  // A Constant becomes an initializer.
      builder plan{network_options{}};
      const shared_constant values = evaluate_node(plan, given, {})[0];
      out_.flow.constants[given.outputs[0]] = values;
      return out_.types.set(given.outputs[0], type_of(values->kind));
    }
    if (is_layer(given, out_.flow) && out_.flow.constants[given.inputs[1]])
      store_weights(out_, given);
    for (const value_id input : given.inputs) out_.flow.dequantize(input);
    emit_standard(out_, std::move(given));
  }

  /// A tensor has one name, so each output needs its own, unless it is the input of that name.
  void export_output(std::size_t index, const std::vector<value_id>& widened_inputs) {
    dataflow& flow = out_.flow;
    const port& output = flow.outputs[index];
    value_id& value = flow.output_values[index];
    for (std::size_t i = 0; i < flow.inputs.size(); ++i) {
      if (value != widened_inputs[i] || output.name != flow.inputs[i].name) continue;
      value = flow.input_values[i];
      return;
    }
    out_.subject = output.name;
    const std::int64_t computed = out_.types.of(value);
    if (const std::int64_t stored = stored_type(output, computed); stored != computed) {
      value = out_.cast(value, stored);
    } else if (flow.constants[value] || !port_values_.insert(value).second) {
      value = out_.emit("Identity", {value});
    }
  }

  exported_graph out_;
  std::set<value_id> port_values_;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_EXPORT_EXPORTER_HPP
