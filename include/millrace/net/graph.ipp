// The definitions behind graph.hpp.
#ifndef MILLRACE_NET_GRAPH_IPP
#define MILLRACE_NET_GRAPH_IPP

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/net/detail/operations.hpp"
#include "millrace/net/graph.hpp"

namespace millrace::inline v1 {

namespace detail {

inline value_id id_in(const dataflow& flow, graph::value given) {
  const auto id = static_cast<value_id>(given);
  if (id >= flow.constants.size())
    fail(errc::invalid_argument, "value ", id, " belongs to another graph");
  return id;
}

inline graph::value add_node(dataflow& flow, const char* kind, operation action,
                             const std::vector<graph::value>& inputs) {
  node made{concat(kind, "_", flow.nodes.size()), kind, std::move(action), {}};
  for (const graph::value given : inputs) made.inputs.push_back(id_in(flow, given));
  return graph::value{flow.add(std::move(made))};
}

}  // namespace detail

MILLRACE_INLINE graph::graph(std::vector<std::size_t> input_shape)
    : graph{detail::dataflow{.input_shape = std::move(input_shape)}} {}
MILLRACE_INLINE graph::graph(detail::dataflow flow)
    : flow_{std::make_unique<detail::dataflow>(std::move(flow))} {}
MILLRACE_INLINE graph::graph(const graph& other) : graph{other.flow()} {}
MILLRACE_INLINE graph::graph(graph&& other) noexcept = default;
MILLRACE_INLINE graph& graph::operator=(const graph& other) { return *this = graph{other}; }
MILLRACE_INLINE graph& graph::operator=(graph&& other) noexcept = default;
MILLRACE_INLINE graph::~graph() = default;

MILLRACE_INLINE void graph::add_output(value result, std::string name) {
  flow().outputs.push_back(detail::id_in(flow(), result));
  flow().output_names.push_back(std::move(name));
}

MILLRACE_INLINE detail::dataflow& graph::flow() const {
  if (!flow_) detail::fail(errc::invalid_argument, "the graph has been moved from");
  return *flow_;
}

MILLRACE_INLINE graph::value graph::add_constant(const std::vector<std::size_t>& shape,
                                                 const float* values) {
  return value{flow().add(
      detail::constant{shape, std::vector(values, values + detail::element_count(shape))})};
}

MILLRACE_INLINE graph::value graph::add_conv(const std::vector<value>& inputs,
                                             const conv_options& options) {
  return detail::add_node(flow(), "Conv", detail::op::convolution{options}, inputs);
}

MILLRACE_INLINE graph::value graph::add_product(value x, value weights) {
  return detail::add_node(flow(), "Gemm", detail::op::linear{.transposed = true}, {x, weights});
}

MILLRACE_INLINE graph::value graph::batch_norm(value x, const millrace::batch_norm& norm) {
  return detail::add_node(flow(), "BatchNormalization", detail::op::batch_norm{norm.epsilon},
                          {x, constant(norm.scale), constant(norm.shift), constant(norm.mean),
                           constant(norm.variance)});
}

MILLRACE_INLINE graph::value graph::relu(value x) {
  return detail::add_node(flow(), "Relu",
                          detail::op::pointwise{detail::op::pointwise::function::clamp, 0,
                                                std::numeric_limits<float>::infinity()},
                          {x});
}

MILLRACE_INLINE graph::value graph::clamp(value x, float low, float high) {
  return detail::add_node(flow(), "Clip",
                          detail::op::pointwise{detail::op::pointwise::function::clamp, low, high},
                          {x});
}

MILLRACE_INLINE graph::value graph::leaky_relu(value x, float slope) {
  return detail::add_node(flow(), "LeakyRelu",
                          detail::op::pointwise{detail::op::pointwise::function::leaky_relu, slope},
                          {x});
}

MILLRACE_INLINE graph::value graph::sigmoid(value x) {
  return detail::add_node(flow(), "Sigmoid",
                          detail::op::pointwise{detail::op::pointwise::function::sigmoid}, {x});
}

MILLRACE_INLINE graph::value graph::hard_sigmoid(value x) {
  return detail::add_node(
      flow(), "HardSigmoid",
      detail::op::pointwise{detail::op::pointwise::function::hard_sigmoid, 1.0F / 6, 0.5F}, {x});
}

MILLRACE_INLINE graph::value graph::hard_swish(value x) {
  return detail::add_node(
      flow(), "HardSwish",
      detail::op::pointwise{detail::op::pointwise::function::hard_swish, 1.0F / 6, 0.5F}, {x});
}

MILLRACE_INLINE graph::value graph::add(value a, value b) {
  return detail::add_node(flow(), "Add", detail::op::binary{detail::op::binary::function::add},
                          {a, b});
}

MILLRACE_INLINE graph::value graph::multiply(value a, value b) {
  return detail::add_node(flow(), "Mul", detail::op::binary{detail::op::binary::function::multiply},
                          {a, b});
}

MILLRACE_INLINE graph::value graph::max_pool(value x, const pool_options& options) {
  return detail::add_node(flow(), "MaxPool", detail::op::pool{.options = options}, {x});
}

MILLRACE_INLINE graph::value graph::average_pool(value x, const pool_options& options) {
  return detail::add_node(flow(), "AveragePool",
                          detail::op::pool{.average = true, .options = options}, {x});
}

MILLRACE_INLINE graph::value graph::global_average_pool(value x) {
  return detail::add_node(flow(), "GlobalAveragePool",
                          detail::op::mean{detail::op::mean::if_no_axes::spatial},
                          {x, value{flow().add(detail::integer_list({}))}});
}

MILLRACE_INLINE graph::value graph::flatten(value x) {
  return detail::add_node(flow(), "Flatten", detail::op::flatten{}, {x});
}

MILLRACE_INLINE graph::value graph::softmax(value x, std::int64_t axis) {
  return detail::add_node(flow(), "Softmax", detail::op::softmax{axis}, {x});
}

MILLRACE_INLINE graph::value graph::concat(const std::vector<value>& parts, std::int64_t axis) {
  if (parts.empty()) detail::fail(errc::invalid_argument, "there is nothing to concatenate");
  return detail::add_node(flow(), "Concat", detail::op::concat{axis}, parts);
}

MILLRACE_INLINE detail::dataflow dataflow_of(graph&& whole) { return std::move(whole.flow()); }

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_GRAPH_IPP
