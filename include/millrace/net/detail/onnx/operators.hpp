// The ONNX operators that Millrace knows, each with its translation to the graph's operations.
#ifndef MILLRACE_NET_DETAIL_ONNX_OPERATORS_HPP
#define MILLRACE_NET_DETAIL_ONNX_OPERATORS_HPP

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <string_view>
#include <vector>

#include "millrace/net/detail/onnx/node_reader.hpp"
#include "millrace/net/detail/onnx/windows.hpp"

namespace millrace::inline v1::detail::onnx {

/// The latest opset whose definitions of these operators have been checked against them.
inline constexpr std::int64_t latest_opset = 29;

inline value_id import_linear(node_reader& node, const op::linear& action) {
  const value_id weights = node.constant_input(1, "weights");
  if (const constant* known = node.literal(weights); known != nullptr && known->shape.size() > 2) {
    node.refuse("weights with ", known->shape.size(), " dimensions");
  }
  return node.emit(action, {node.input(0), weights});
}

inline value_id import_gemm(node_reader& node) {
  node.require("transA", 0);
  node.integer("broadcast", 1);
  const float beta = node.number("beta", 1);
  const value_id product =
      import_linear(node, {node.integer("transB", 0) != 0, node.number("alpha", 1), true});
  if (!node.has_input(2)) return product;
  const value_id scaled = node.emit(op::binary{op::binary::function::multiply},
                                    {node.input(2), node.add(scalar(beta))});
  return node.emit(op::binary{op::binary::function::add}, {product, scaled});
}

inline value_id import_batch_norm(node_reader& node) {
  node.require("training_mode", 0);
  node.require("is_test", 1);
  node.require("spatial", 1);
  node.number("momentum", 0);
  std::vector inputs{node.input(0)};
  for (std::size_t i = 1; i <= 4; ++i) inputs.push_back(node.constant_input(i, "statistics"));
  return node.emit(op::batch_norm{node.number("epsilon", 1e-5F)}, inputs);
}

inline value_id import_clip(node_reader& node) {
  const auto limit = [&](std::size_t input, std::string_view attribute, float otherwise) {
    return node.has_input(input) ? node.constant_input(input, "a limit")
                                 : node.add(scalar(node.number(attribute, otherwise)));
  };
  constexpr float infinity = std::numeric_limits<float>::infinity();
  return node.emit(op::clip{},
                   {node.input(0), limit(1, "min", -infinity), limit(2, "max", infinity)});
}

inline value_id import_dropout(node_reader& node) {
  node.require("is_test", 1);
  node.integer("seed", 0);
  node.number("ratio", 0);
  if (node.has_input(2)) {
    const constant* training = node.literal(node.input(2));
    if (training == nullptr || training->integers != std::vector<std::int64_t>{0}) {
      node.refuse("training_mode; export the model after eval()");
    }
  }
  return node.input(0);
}

inline value_id import_constant(node_reader& node) {
  using enum node_reader::attribute_type;
  if (const auto* given = node.attribute("value", tensor_type)) return node.add(given->tensor);
  if (const auto* given = node.attribute("value_float", one_number))
    return node.add(scalar(given->number));
  if (const auto* given = node.attribute("value_int", one_integer))
    return node.add(constant{{}, std::vector{given->integer}});
  if (const auto* given = node.attribute("value_ints", integer_list_type))
    return node.add(integer_list(given->integers));
  if (const auto* given = node.attribute("value_floats", number_list)) {
    return node.add(constant{{given->numbers.size()}, given->numbers});
  }
  node.refuse("a value that is no dense tensor of numbers");
  return node.add(scalar(0));
}

inline value_id import_cast(node_reader& node) {
  node.integer("saturate", 1);  // These two are only for the 8-bit float types.
  node.attribute("round_mode", node_reader::text_type);
  const std::int64_t type = node.integer("to", 0);
  if (type != float32 && type != int64 && type != int32) node.refuse("type ", type_name(type));
  return node.emit(op::cast{type != float32}, {node.input(0)});
}

inline value_id import_concat(node_reader& node) {
  std::vector inputs{node.input(0)};
  while (inputs.size() < node.input_count()) inputs.push_back(node.input(inputs.size()));
  return node.emit(op::concat{node.integer("axis", 1)}, inputs);
}

inline value_id import_reduce_mean(node_reader& node) {
  using enum op::mean::if_no_axes;
  const op::mean action{node.integer("noop_with_empty_axes", 0) != 0 ? none : all,
                        node.integer("keepdims", 1) != 0};
  return node.emit(action, {node.input(0), node.axes()});
}

inline value_id import_softmax(node_reader& node) {
  const bool old = node.opset() < 13;
  return node.emit(op::softmax{node.integer("axis", old ? 1 : -1), old}, {node.input(0)});
}

using operator_importer = value_id (*)(node_reader&);

inline const std::map<std::string_view, operator_importer>& operator_importers() {
  using function = op::pointwise::function;
  using arithmetic = op::binary::function;
  static constexpr auto unary = [](node_reader& n, const operation& action) {
    return n.emit(action, {n.input(0)});
  };
  static constexpr auto binary = [](node_reader& n, const operation& action) {
    return n.emit(action, {n.input(0), n.input(1)});
  };
  static const std::map<std::string_view, operator_importer> importers{
      {"Add", [](node_reader& n) { return binary(n, op::binary{arithmetic::add}); }},
      {"AveragePool", [](node_reader& n) { return import_pool(n, true); }},
      {"BatchNormalization", import_batch_norm},
      {"Cast", import_cast},
      {"Clip", import_clip},
      {"Concat", import_concat},
      {"Constant", import_constant},
      {"Conv", import_conv},
      {"Dropout", import_dropout},
      {"Flatten", [](node_reader& n) { return unary(n, op::flatten{n.integer("axis", 1)}); }},
      {"Gather", [](node_reader& n) { return binary(n, op::gather{n.integer("axis", 0)}); }},
      {"Gemm", import_gemm},
      {"GlobalAveragePool",
       [](node_reader& n) {
         return n.emit(op::mean{op::mean::if_no_axes::spatial},
                       {n.input(0), n.add(integer_list({}))});
       }},
      {"HardSigmoid",
       [](node_reader& n) {
         return unary(n, op::pointwise{function::hard_sigmoid, n.number("alpha", 0.2F),
                                       n.number("beta", 0.5F)});
       }},
      {"HardSwish",
       [](node_reader& n) {
         return unary(n, op::pointwise{function::hard_swish, 1.0F / 6, 0.5F});
       }},
      {"Identity", [](node_reader& n) { return n.input(0); }},
      {"LeakyRelu",
       [](node_reader& n) {
         return unary(n, op::pointwise{function::leaky_relu, n.number("alpha", 0.01F)});
       }},
      {"MatMul", [](node_reader& n) { return import_linear(n, {}); }},
      {"MaxPool", [](node_reader& n) { return import_pool(n, false); }},
      {"Mul", [](node_reader& n) { return binary(n, op::binary{arithmetic::multiply}); }},
      {"ReduceMean", import_reduce_mean},
      {"Relu",
       [](node_reader& n) {
         return unary(n, op::pointwise{function::clamp, 0, std::numeric_limits<float>::infinity()});
       }},
      {"Reshape",
       [](node_reader& n) { return binary(n, op::reshape{n.integer("allowzero", 0) != 0}); }},
      {"Shape",
       [](node_reader& n) {
         return unary(n, op::shape{n.integer("start", 0), n.integer("end", op::shape{}.end)});
       }},
      {"Sigmoid", [](node_reader& n) { return unary(n, op::pointwise{function::sigmoid}); }},
      {"Softmax", import_softmax},
      {"Squeeze",
       [](node_reader& n) {
         return n.emit(op::squeeze{}, {n.input(0), n.axes()});
       }},
      {"Unsqueeze",
       [](node_reader& n) {
         return n.emit(op::unsqueeze{}, {n.input(0), n.axes()});
       }},
  };
  return importers;
}

}  // namespace millrace::inline v1::detail::onnx

#endif  // MILLRACE_NET_DETAIL_ONNX_OPERATORS_HPP
