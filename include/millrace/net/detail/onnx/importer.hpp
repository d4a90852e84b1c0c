// Translates a parsed ONNX model into a graph, or lists everything in it that is unsupported.
#ifndef MILLRACE_NET_DETAIL_ONNX_IMPORTER_HPP
#define MILLRACE_NET_DETAIL_ONNX_IMPORTER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/dataflow.hpp"
#include "millrace/net/detail/onnx/element_types.hpp"
#include "millrace/net/detail/onnx/graph_end.hpp"
#include "millrace/net/detail/onnx/messages.hpp"
#include "millrace/net/detail/onnx/refusals.hpp"
#include "millrace/net/detail/onnx/tensors.hpp"

namespace millrace::inline v1::detail::onnx {

/// A node's name, or its first output's name if the node has none.
inline std::string_view name_of(const node_message& message) {
  return message.name.empty() && !message.outputs.empty() ? message.outputs[0] : message.name;
}

template <class... OnUse>
class importer {
 public:
  importer(const model_message& model, tensor_origin origin)
      : origin_{std::move(origin)}, graph_{graph_of(model)} {
    for (const auto& opset : model.opsets) {
      if (is_standard_domain(opset.domain)) opset_ = opset.version;
    }
    if (opset_ <= 0)
      fail(errc::corrupt, "it names no opset, so it is cut short or is no ONNX model");
    if (opset_ < oldest_opset || opset_ > latest_opset)
      refusals_.add(
          concat("opset ", opset_), {}, {},
          concat("export or convert it to one from ", oldest_opset, " to ", latest_opset));
    for (const node_message& each : graph_.nodes)
      used_.insert(each.inputs.begin(), each.inputs.end());
    for (const port_message& output : graph_.outputs) used_.insert(output.name);
    used_.erase("");
    flow_.origin.opset = opset_;
    for (const auto& [key, value] : model.metadata) flow_.origin.metadata.emplace_back(key, value);
  }

  dataflow import() && {
    if (!graph_.sparse_initializers.empty()) {
      fail(errc::unsupported,
           "its weights are stored as sparse initializers; store them with their zeros");
    }
    std::set<std::string_view> initialized;
    for (const tensor_message& tensor : graph_.initializers) {
      initialized.insert(tensor.name);
      if (!used_.contains(tensor.name)) continue;
      const value_id value = flow_.add(read(tensor));
      define(tensor.name, value);
      types_.set(value, tensor.type);
    }
    for (const port_message& input : graph_.inputs) {
      if (!initialized.contains(input.name)) import_input(input);
    }
    import_nodes();
    for (const port_message& output : graph_.outputs) {
      const auto found = names_.find(output.name);
      if (found == names_.end())
        fail(errc::corrupt, "nothing makes the output \"", output.name, "\"");
      declare(output);
      flow_.output_values.push_back(found->second);
      flow_.outputs.push_back(
          {std::string{output.name}, output.type.tensor.element == 0
                                         ? element_code_of(types_.of(found->second)).kind
                                         : kind_of(output, "output")});
    }
    if (!refusals_.empty()) refusals_.raise(advice());
    std::vector<std::filesystem::path>& files = flow_.origin.files;
    files.assign(origin_.external_files.begin(), origin_.external_files.end());
    if (origin_.model_file != nullptr)
      files.push_back(std::filesystem::absolute(origin_.model_file->path()));
    return std::move(flow_);
  }

 private:
  static const graph_message& graph_of(const model_message& model) {
    if (!model.graph)
      fail(errc::corrupt, "it has no graph, so it is cut short or is no ONNX model");
    return *model.graph;
  }

  void define(std::string_view name, value_id value) {
    if (!names_.emplace(name, value).second) fail(errc::corrupt, "\"", name, "\" is defined twice");
    if (value != no_value) flow_.origin.names[value] = name;
  }

  /// Records a port's type and shape, and returns the shape if the file gives one.
  const std::optional<declared_shape>& declare(const port_message& given) {
    declared_port made{given.type.tensor.element, {}};
    if (const auto& shape = given.type.tensor.shape) {
      made.shape.emplace();
      for (const auto& [size, name] : shape->dimensions) {
        made.shape->push_back(
            {size.value_or(-1) < 0 ? varying : static_cast<std::size_t>(*size), std::string{name}});
      }
    }
    return flow_.origin.ports.try_emplace(std::string{given.name}, made).first->second.shape;
  }

  /// A tensor of an unreadable type is refused, and replaced by a scalar so that import goes on.
  shared_constant read(const tensor_message& tensor) {
    const element_code type = element_code_of(tensor.type);
    if (type.bytes != 0)
      return std::make_shared<const constant>(tensor_reader{tensor, origin_}.read());
    refusals_.add(concat("type ", type.name), "tensor", tensor.name, "it cannot be read");
    return std::make_shared<const constant>(dims{}, element_kind::real);
  }

  /// float64 is allowed in constants only: a float64 port would silently lose precision.
  element_kind kind_of(const port_message& port, std::string_view role) {
    const element_code type = element_code_of(port.type.tensor.element);
    if (!type.is_computed || type.name == "float64")
      refusals_.add(concat(role, "s"), role, port.name, concat("type ", type.name));
    return type.kind;
  }

  void import_input(const port_message& input) {
    port added{std::string{input.name}, kind_of(input, "input")};
    const declared_shape any_nchw(4, {varying});
    for (const declared_dimension& dimension : declare(input).value_or(any_nchw))
      added.shape.push_back(dimension.size);
    const value_id value = flow_.add_input(std::move(added));
    types_.set(value, input.type.tensor.element);
    varying_.insert(value);
    define(input.name, value);
  }

  // A topological sort that keeps the file's order where it can.
  void import_nodes() {
    const std::vector<node_message>& nodes = graph_.nodes;
    std::multimap<std::string_view, std::size_t> waiting;
    std::vector<std::size_t> missing(nodes.size());
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      for (const std::string_view input : nodes[index].inputs) {
        if (input.empty() || names_.contains(input)) continue;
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
    node made{std::string{name_of(message)}, std::string{message.kind}, {}, {}, {},
              message.opset.value_or(opset_)};
    for (const std::string_view input : message.inputs)
      made.inputs.push_back(input.empty() ? no_value : names_.at(input));
    while (!made.inputs.empty() && made.inputs.back() == no_value) made.inputs.pop_back();
    if (is_standard_domain(message.domain)) made.op = find_operator(message.kind);
    const bool varies = !made.has(trait::reads_shape) &&
                        std::any_of(made.inputs.begin(), made.inputs.end(),
                                    [&](value_id each) { return varying_.contains(each); });
    for (const std::string_view output : message.outputs) {
      made.outputs.push_back(made.outputs.empty() || used_.contains(output) ? flow_.add(nullptr)
                                                                            : no_value);
      if (!output.empty()) define(output, made.outputs.back());
      if (varies && made.outputs.back() != no_value) varying_.insert(made.outputs.back());
    }
    imported_.emplace_back(&message, role_of(made, varies));
    if (made.op == nullptr)
      return refuse(made, concat("the operator", is_standard_domain(message.domain)
                                                     ? ""
                                                     : concat(" of domain ", message.domain)));
    if (made.outputs.empty()) fail(errc::corrupt, "node \"", made.name, "\" has no output");
    // Trailing unused outputs are dropped, except for Split, where their count matters.
    while (made.op->outputs != SIZE_MAX && made.outputs.back() == no_value) made.outputs.pop_back();
    on_behalf_of(made, [&] {
      check_ports(made);
      read_attributes(message, made);
      types_.infer(made, message.attributes.empty() ? 0 : message.attributes[0].tensor.type);
      // CastLike rounds to the ONNX type, such as float16, which `element_kind` does not record.
      if (made.has(trait::typed_by_last))
        made.attributes.push_back({"to", {types_.of(made.outputs[0])}});
      if (made.has(trait::has_addend)) simplify_gemm(made);
    });
    flow_.nodes.push_back(std::move(made));
  }

  /// With a beta of 0, C is ignored, even a NaN in it. From opset 29, A need not be a matrix.
  static void simplify_gemm(node& made) {
    if (made.number("beta", 1) == 0) made.inputs.resize(2);
    if (made.opset >= 29) made.attributes.push_back({"any_rank", {1}});
  }

  /// Suggests tensors to end the graph at, upstream of the refused nodes.
  [[nodiscard]] std::string advice() const {
    end_finder ends;
    for (const auto& [message, role] : imported_) ends.add(*message, role);
    for (const port_message& output : graph_.outputs) ends.require(output.name);
    return ends.advice();
  }

  static end_finder::role role_of(const node& made, bool varies) {
    if (!varies) return end_finder::role::known;
    return made.has(trait::convolves | trait::deconvolves | trait::multiplies_matrices)
               ? end_finder::role::weighted
               : end_finder::role::other;
  }

  /// `subject` must be the node that is being imported.
  void refuse(const node& subject, const std::string& reason) {
    imported_.back().second = end_finder::role::refused;
    refusals_.add(subject.kind, "node", subject.name, reason);
  }

  void check_ports(const node& made) {
    const operator_row& row = *made.op;
    for (std::size_t i = 0; i < std::max(row.inputs[0], made.inputs.size()); ++i) {
      if (made.input(i) == no_value && i < row.inputs[0]) fail(errc::corrupt, "it lacks input ", i);
      if (i >= row.inputs[1] && made.input(i) != no_value) refuse(made, concat("input ", i));
      if (i >= row.first_fixed && varying_.contains(made.input(i)))
        refuse(made, concat("input ", i, " computed from the network's input"));
    }
    if (made.outputs.size() > row.outputs) refuse(made, concat("output ", made.outputs.size() - 1));
  }

  void read_attributes(const node_message& message, node& made) {
    for (const attribute_message& given : message.attributes) {
      attribute added{std::string{given.name}, given.integers, given.numbers,
                      std::string{given.text}};
      if (!made.op->accepts(added.name)) {
        refuse(made, "attribute " + added.name);
        continue;
      }
      added.texts.assign(given.texts.begin(), given.texts.end());
      if (given.holds(attribute_type::number)) added.numbers = {given.number};
      if (given.holds(attribute_type::integer)) added.integers = {given.integer};
      if (given.holds(attribute_type::tensor)) added.tensor = read(given.tensor);
      made.attributes.push_back(std::move(added));
    }
    try {
      check_attributes(made);
    } catch (const error& cause) {
      if (cause.code() != errc::unsupported) throw;
      refuse(made, cause.what());
    }
  }

  tensor_origin origin_;
  const graph_message& graph_;
  std::int64_t opset_ = 0;
  dataflow flow_;
  std::set<std::string_view> used_;
  std::map<std::string_view, value_id> names_;
  element_types types_;
  std::vector<std::pair<const node_message*, end_finder::role>> imported_;
  std::set<value_id> varying_;  ///< Tensors that depend on an input's values, not just its shape.
  refusal_list refusals_;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_IMPORTER_HPP
