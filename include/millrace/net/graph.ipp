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
#include "millrace/net/detail/passes/normalize_input.hpp"
#include "millrace/net/detail/passes/prune_layers.hpp"
#include "millrace/net/graph.hpp"

namespace millrace::inline v1 {

namespace detail {

inline value_id id_in(const dataflow& flow, graph::value given) {
  const auto id = static_cast<value_id>(given);
  if (id >= flow.constants.size())
    fail(errc::invalid_argument, "value ", id, " belongs to another graph");
  return id;
}

inline graph::value add_node(dataflow& flow, const char* kind,
                             const std::vector<graph::value>& inputs,
                             std::vector<attribute> attributes = {}) {
  node made{concat(kind, "_", flow.nodes.size()), kind, {}, {}, std::move(attributes)};
  for (const graph::value given : inputs) made.inputs.push_back(id_in(flow, given));
  made.outputs = {flow.add(nullptr)};
  return graph::value{flow.nodes.emplace_back(std::move(made)).outputs[0]};
}

inline attribute sizes_named(const char* name, std::initializer_list<std::size_t> sizes) {
  return {name, integer_list(sizes.begin(), sizes.end())};
}

/// For the options of a convolution or of a pool.
template <class Options>
std::vector<attribute> window_named(const Options& options, std::vector<attribute> others) {
  const auto& [top, left, bottom, right] = options.padding;
  others.push_back(sizes_named("strides", {options.stride.y, options.stride.x}));
  others.push_back(sizes_named("dilations", {options.dilation.y, options.dilation.x}));
  others.push_back(sizes_named("pads", {top, left, bottom, right}));
  return others;
}

inline std::vector<attribute> pool_named(const pool_options& options) {
  return window_named(options, {sizes_named("kernel_shape", {options.size.y, options.size.x}),
                                {"ceil_mode", {options.round_up ? 1 : 0}},
                                {"count_include_pad", {options.count_padding ? 1 : 0}}});
}

}  // namespace detail

MILLRACE_INLINE graph::graph(std::vector<std::size_t> input_shape) : graph{detail::dataflow{}} {
  add_input({"input", element_kind::real, std::move(input_shape)});
}
MILLRACE_INLINE graph::graph(detail::dataflow flow)
    : flow_{std::make_unique<detail::dataflow>(std::move(flow))} {}
MILLRACE_INLINE graph::graph(const graph& other) : graph{other.flow()} {}
MILLRACE_INLINE graph::graph(graph&& other) noexcept = default;
MILLRACE_INLINE graph& graph::operator=(const graph& other) { return *this = graph{other}; }
MILLRACE_INLINE graph& graph::operator=(graph&& other) noexcept = default;
MILLRACE_INLINE graph::~graph() = default;

MILLRACE_INLINE const std::vector<port>& graph::inputs() const { return flow().inputs; }

MILLRACE_INLINE graph::value graph::add_input(port added) {
  return value{flow().add_input(std::move(added))};
}

MILLRACE_INLINE void graph::add_output(value result, std::string name) {
  flow().output_values.push_back(detail::id_in(flow(), result));
  flow().outputs.push_back({std::move(name)});
}

MILLRACE_INLINE detail::dataflow& graph::flow() const {
  if (!flow_) detail::fail(errc::invalid_argument, "the graph has been moved from");
  return *flow_;
}

MILLRACE_INLINE graph::value graph::add_constant(const std::vector<std::size_t>& shape,
                                                 const float* values) {
  return value{flow().add(std::make_shared<const detail::constant>(
      shape, std::vector(values, values + detail::element_count(shape))))};
}

MILLRACE_INLINE graph::value graph::add_conv(const std::vector<value>& inputs,
                                             const conv_options& options) {
  return detail::add_node(
      flow(), "Conv", inputs,
      detail::window_named(options, {detail::sizes_named("group", {options.groups})}));
}

MILLRACE_INLINE graph::value graph::add_product(value x, value weights) {
  return detail::add_node(flow(), "Gemm", {x, weights}, {{"transB", {1}}, {"any_rank", {1}}});
}

MILLRACE_INLINE graph::value graph::batch_norm(value x, const millrace::batch_norm& norm) {
  return detail::add_node(
      flow(), "BatchNormalization",
      {x, constant(norm.scale), constant(norm.shift), constant(norm.mean), constant(norm.variance)},
      {{"epsilon", {}, {norm.epsilon}}});
}

MILLRACE_INLINE graph::value graph::relu(value x) { return detail::add_node(flow(), "Relu", {x}); }

MILLRACE_INLINE graph::value graph::clamp(value x, float low, float high) {
  return detail::add_node(flow(), "Clip", {x}, {{"min", {}, {low}}, {"max", {}, {high}}});
}

MILLRACE_INLINE graph::value graph::leaky_relu(value x, float slope) {
  return detail::add_node(flow(), "LeakyRelu", {x}, {{"alpha", {}, {slope}}});
}

MILLRACE_INLINE graph::value graph::sigmoid(value x) {
  return detail::add_node(flow(), "Sigmoid", {x});
}

MILLRACE_INLINE graph::value graph::hard_sigmoid(value x) {
  return detail::add_node(flow(), "HardSigmoid", {x}, {{"alpha", {}, {1.0F / 6}}});
}

MILLRACE_INLINE graph::value graph::hard_swish(value x) {
  return detail::add_node(flow(), "HardSwish", {x});
}

MILLRACE_INLINE graph::value graph::silu(value x) { return detail::add_node(flow(), "Swish", {x}); }

MILLRACE_INLINE graph::value graph::gelu(value x) { return detail::add_node(flow(), "Gelu", {x}); }

MILLRACE_INLINE graph::value graph::add(value a, value b) {
  return detail::add_node(flow(), "Add", {a, b});
}

MILLRACE_INLINE graph::value graph::multiply(value a, value b) {
  return detail::add_node(flow(), "Mul", {a, b});
}

MILLRACE_INLINE graph::value graph::max_pool(value x, const pool_options& options) {
  return detail::add_node(flow(), "MaxPool", {x}, detail::pool_named(options));
}

MILLRACE_INLINE graph::value graph::average_pool(value x, const pool_options& options) {
  return detail::add_node(flow(), "AveragePool", {x}, detail::pool_named(options));
}

MILLRACE_INLINE graph::value graph::global_average_pool(value x) {
  return detail::add_node(flow(), "GlobalAveragePool", {x});
}

MILLRACE_INLINE graph::value graph::flatten(value x) {
  return detail::add_node(flow(), "Flatten", {x});
}

MILLRACE_INLINE graph::value graph::reshape(value x, const std::vector<std::int64_t>& shape) {
  return detail::add_node(flow(), "Reshape",
                          {x, value{flow().add(std::make_shared<const detail::constant>(
                                  detail::dims{shape.size()}, shape))}});
}

MILLRACE_INLINE graph::value graph::softmax(value x, std::int64_t axis) {
  return detail::add_node(flow(), "Softmax", {x}, {{"axis", {axis}}});
}

MILLRACE_INLINE graph::value graph::concat(const std::vector<value>& parts, std::int64_t axis) {
  if (parts.empty()) detail::fail(errc::invalid_argument, "there is nothing to concatenate");
  return detail::add_node(flow(), "Concat", parts, {{"axis", {axis}}});
}

MILLRACE_ON_USE
MILLRACE_INLINE void graph::prune(double sparsity) { detail::prune_layers(flow(), sparsity); }

MILLRACE_ON_USE
MILLRACE_INLINE void graph::take_pixels(const std::vector<float>& mean,
                                        const std::vector<float>& deviation) {
  detail::normalize_input(flow(), mean, deviation);
}

MILLRACE_INLINE detail::dataflow dataflow_of(graph&& whole) { return std::move(whole.flow()); }

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_GRAPH_IPP
