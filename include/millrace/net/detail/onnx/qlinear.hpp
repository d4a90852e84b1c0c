// Rewrites QOperator nodes (QLinearConv and so on) in QDQ form: the float operator between
// DequantizeLinear and QuantizeLinear.
#ifndef MILLRACE_NET_DETAIL_ONNX_QLINEAR_HPP
#define MILLRACE_NET_DETAIL_ONNX_QLINEAR_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/net/detail/onnx/messages.hpp"

namespace millrace::inline v1::detail::onnx {

/// The expander owns the tensor names that it adds, so it must outlive the graph message.
template <class... OnUse>
class qlinear_expander {
 public:
  void expand(graph_message& graph) {
    for (node_message& each : graph.nodes) {
      const auto* const row = std::ranges::find(rows, each.kind, &qlinear_row::first);
      if (row == rows.end() || each.outputs.size() != 1 ||
          !(each.domain == "com.microsoft" || is_standard_domain(each.domain))) {
        nodes_.push_back(std::move(each));
      } else {
        expand(each, row->second);
      }
    }
    graph.nodes = std::move(nodes_);
  }

 private:
  using names = std::vector<std::string_view>;

  /// The order of a node's quantised inputs, each followed by its scale and zero point.
  enum signature { standard, unary, binary, variadic, convolution, gemm };

  using qlinear_row = std::pair<std::string_view, signature>;
  // clang-format off
  static constexpr auto rows = std::to_array<qlinear_row>({
      {"DequantizeLinear", standard}, {"QuantizeLinear", standard}, {"QGemm", gemm},
      {"QLinearAdd", binary}, {"QLinearAveragePool", unary}, {"QLinearConcat", variadic},
      {"QLinearConv", convolution}, {"QLinearGlobalAveragePool", unary}, {"QLinearMul", binary},
      {"QLinearLeakyRelu", unary}, {"QLinearMatMul", binary}, {"QLinearSigmoid", unary},
      {"QLinearSoftmax", unary}});
  // clang-format on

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

  void expand(const node_message& given, signature form) {
    if (form == standard) {
      nodes_.emplace_back(given).domain = {};
      return;
    }
    const std::string_view kind = given.kind.substr(form == gemm ? 1 : sizeof "QLinear" - 1);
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
    std::size_t scale = 6;  // The input index of the output's scale.
    if (form == convolution) {
      inputs = {reals(0), reals(3, 0), bias(8)};
    } else if (form == gemm) {
      const attribute_message* trans_b = find(given, "transB");
      inputs = {reals(0), reals(3, trans_b != nullptr && trans_b->integer != 0 ? 0 : 1), bias(6)};
      scale = 7;
      if (const attribute_message* alpha = find(given, "alpha"))
        attributes.emplace_back(*alpha).name = "beta";
    } else if (form == binary) {
      inputs = {reals(0, -2), reals(3, -1)};
    } else if (form == unary) {
      inputs = {reals(0)};
      scale = 3;
    } else {
      for (std::size_t first = 2; first < given.inputs.size(); first += 3)
        inputs.push_back(reals(first));
      scale = 0;
    }
    // QLinearSoftmax names the opset of its Softmax, but always defaults to the last axis.
    const attribute_message* const opset = find(given, "opset");
    if (opset != nullptr && find(given, "axis") == nullptr) attributes.push_back(axis_of(-1));
    const std::string_view result = add(given, kind, std::move(inputs), std::move(attributes));
    if (opset != nullptr) nodes_.back().opset = opset->integer;
    if (form != gemm || !in(scale).empty())
      add(given, "QuantizeLinear", {result, in(scale), in(scale + 1)});
    nodes_.back().outputs = given.outputs;
  }

  std::deque<std::string> names_;
  std::vector<node_message> nodes_;
};

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_QLINEAR_HPP
