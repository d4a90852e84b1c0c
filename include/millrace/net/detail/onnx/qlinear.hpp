// Rewrites ONNX's and ONNX Runtime's QLinear operators as what they stand for: the plain operator
// between DequantizeLinear and QuantizeLinear.
#ifndef MILLRACE_NET_DETAIL_ONNX_QLINEAR_HPP
#define MILLRACE_NET_DETAIL_ONNX_QLINEAR_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/net/detail/onnx/messages.hpp"

namespace millrace::inline v1::detail::onnx {

/// It owns the names that it makes, so it must outlive the graph's use.
template <class... OnUse>
class qlinear_expander {
 public:
  void expand(graph_message& graph) {
    for (node_message& each : graph.nodes) {
      const bool is_microsofts = each.domain == "com.microsoft";
      if (is_microsofts && (each.kind == "QuantizeLinear" || each.kind == "DequantizeLinear"))
        each.domain = {};
      const bool may_be =
          (is_microsofts || is_standard_domain(each.domain)) && each.outputs.size() == 1;
      if (!may_be || !expand(each)) nodes_.push_back(std::move(each));
    }
    graph.nodes = std::move(nodes_);
  }

 private:
  using names = std::vector<std::string_view>;

  static attribute_message axis_of(std::int64_t axis) {
    attribute_message made;
    made.name = "axis";
    made.integers = {axis};
    return made;
  }

  static const attribute_message* find(const node_message& given, std::string_view name) {
    const auto found =
        std::find_if(given.attributes.begin(), given.attributes.end(),
                     [&](const attribute_message& each) { return each.name == name; });
    return found != given.attributes.end() ? &*found : nullptr;
  }

  std::string_view add(const node_message& given, std::string_view kind, names inputs,
                       std::vector<attribute_message> attributes = {}) {
    const std::string_view output =
        names_.emplace_back(concat(given.outputs[0], " (part ", names_.size(), ")"));
    nodes_.push_back({std::move(inputs),
                      {output},
                      given.name.empty() ? given.outputs[0] : given.name,
                      kind,
                      std::move(attributes),
                      {}});
    return output;
  }

  bool expand(const node_message& given) {
    const std::string_view kind = given.kind == "QGemm"               ? "Gemm"
                                  : given.kind.starts_with("QLinear") ? given.kind.substr(7)
                                                                      : "";
    const auto among = [&](std::initializer_list<std::string_view> kinds) {
      return std::find(kinds.begin(), kinds.end(), kind) != kinds.end();
    };
    const auto in = [&](std::size_t i) {
      return i < given.inputs.size() ? given.inputs[i] : std::string_view{};
    };
    const auto reals = [&](std::size_t first, std::int64_t axis = 1) {
      return add(given, "DequantizeLinear", {in(first), in(first + 1), in(first + 2)},
                 {axis_of(axis)});
    };
    const auto bias = [&](std::size_t i) {
      return in(i).empty() ? in(i)
                           : add(given, "DequantizeLinear",
                                 {in(i), add(given, "Mul", {in(1), in(4)})}, {axis_of(-1)});
    };

    std::vector<attribute_message> attributes = given.attributes;
    std::erase_if(attributes, [](const attribute_message& each) {
      return each.name == "opset" || (each.name == "channels_last" && each.integer == 0);
    });
    names inputs;
    std::size_t scale = 6;  // The output's.
    if (kind == "Conv") {
      inputs = {reals(0), reals(3, 0), bias(8)};
    } else if (kind == "Gemm") {
      const attribute_message* turned = find(given, "transB");
      inputs = {reals(0), reals(3, turned != nullptr && turned->integer != 0 ? 0 : 1), bias(6)};
      scale = 7;
      if (const attribute_message* alpha = find(given, "alpha"))
        attributes.emplace_back(*alpha).name = "beta";
    } else if (among({"MatMul", "Add", "Mul"})) {
      inputs = {reals(0, -2), reals(3, -1)};
    } else if (among({"Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool"})) {
      inputs = {reals(0)};
      scale = 3;
    } else if (kind == "Concat") {
      for (std::size_t first = 2; first < given.inputs.size(); first += 3)
        inputs.push_back(reals(first));
      scale = 0;
    } else {
      return false;
    }
    const std::string_view result = add(given, kind, std::move(inputs), std::move(attributes));
    if (kind != "Gemm" || !in(scale).empty())
      add(given, "QuantizeLinear", {result, in(scale), in(scale + 1)});
    nodes_.back().outputs = given.outputs;
    return true;
  }

  std::deque<std::string> names_;
  std::vector<node_message> nodes_;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_QLINEAR_HPP
