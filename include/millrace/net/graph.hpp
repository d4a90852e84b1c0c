// The description of a network, built in code or read from a file.
#ifndef MILLRACE_NET_GRAPH_HPP
#define MILLRACE_NET_GRAPH_HPP

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "millrace/conv/batch_norm.hpp"
#include "millrace/conv/options.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/shape.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/net/operations.hpp"

namespace millrace::inline v1 {

/// Operations from one float32 input to some outputs, with the meanings that ONNX gives them.
/// It copies the weights that it is given. Shapes are checked when a `network` is made from it.
class graph {
 public:
  /// A tensor in the graph that returned it.
  enum class value : std::size_t {};

  explicit graph(std::vector<std::size_t> input_shape)
      : flow_{.input_shape = std::move(input_shape)} {}
  explicit graph(detail::dataflow flow) : flow_{std::move(flow)} {}

  [[nodiscard]] static value input() noexcept { return value{0}; }

  void add_output(value result, std::string name = "output") {
    flow_.outputs.push_back(id_of(result));
    flow_.output_names.push_back(std::move(name));
  }

  template <tensor_of<float> Values>
  value constant(const Values& values) {
    const detail::contiguous<float> elements{values};
    return value{
        flow_.add(detail::constant{{values.shape().begin(), values.shape().end()},
                                   std::vector(elements.data(), elements.data() + values.size())})};
  }

  /// `weights` are OIHW.
  template <tensor_of<float> Weights, tensor_of<float> Bias>
  value conv(value x, const Weights& weights, const Bias& bias, const conv_options& options = {}) {
    return add_node("Conv", detail::op::convolution{options},
                    {x, constant(weights), constant(bias)});
  }

  template <tensor_of<float> Weights>
  value conv(value x, const Weights& weights, const conv_options& options = {}) {
    return add_node("Conv", detail::op::convolution{options}, {x, constant(weights)});
  }

  /// A fully connected layer. `weights` are (outputs, inputs), as in PyTorch.
  template <tensor_of<float> Weights, tensor_of<float> Bias>
  value linear(value x, const Weights& weights, const Bias& bias) {
    const value product =
        add_node("Gemm", detail::op::linear{.transposed = true}, {x, constant(weights)});
    return add(product, constant(bias));
  }

  value batch_norm(value x, const millrace::batch_norm& norm) {
    return add_node("BatchNormalization", detail::op::batch_norm{norm.epsilon},
                    {x, constant(norm.scale), constant(norm.shift), constant(norm.mean),
                     constant(norm.variance)});
  }

  value relu(value x) {
    return apply("Relu", x, {function::clamp, 0, std::numeric_limits<float>::infinity()});
  }
  value clamp(value x, float low, float high) {
    return apply("Clip", x, {function::clamp, low, high});
  }
  value leaky_relu(value x, float slope) {
    return apply("LeakyRelu", x, {function::leaky_relu, slope});
  }
  value sigmoid(value x) { return apply("Sigmoid", x, {function::sigmoid}); }
  value hard_sigmoid(value x) {
    return apply("HardSigmoid", x, {function::hard_sigmoid, 1.0F / 6, 0.5F});
  }
  value hard_swish(value x) {
    return apply("HardSwish", x, {function::hard_swish, 1.0F / 6, 0.5F});
  }

  /// These two broadcast as NumPy does.
  value add(value a, value b) {
    return add_node("Add", detail::op::binary{arithmetic::add}, {a, b});
  }
  value multiply(value a, value b) {
    return add_node("Mul", detail::op::binary{arithmetic::multiply}, {a, b});
  }

  value max_pool(value x, const pool_options& options = {}) {
    return add_node("MaxPool", detail::op::pool{.options = options}, {x});
  }
  value average_pool(value x, const pool_options& options = {}) {
    return add_node("AveragePool", detail::op::pool{.average = true, .options = options}, {x});
  }
  value global_average_pool(value x) {
    return add_node("GlobalAveragePool", detail::op::mean{detail::op::mean::if_no_axes::spatial},
                    {x, value{flow_.add(detail::integer_list({}))}});
  }

  /// To (batch, everything else).
  value flatten(value x) { return add_node("Flatten", detail::op::flatten{}, {x}); }
  value softmax(value x, std::int64_t axis = -1) {
    return add_node("Softmax", detail::op::softmax{axis}, {x});
  }
  value concat(const std::vector<value>& parts, std::int64_t axis = 1) {
    if (parts.empty()) detail::fail(errc::invalid_argument, "there is nothing to concatenate");
    return add_node("Concat", detail::op::concat{axis}, parts);
  }

  /// For `network`, which takes the graph apart.
  friend detail::dataflow dataflow_of(graph&& whole) noexcept { return std::move(whole.flow_); }

 private:
  using function = detail::op::pointwise::function;
  using arithmetic = detail::op::binary::function;

  [[nodiscard]] detail::value_id id_of(value given) const {
    const auto id = static_cast<detail::value_id>(given);
    if (id >= flow_.constants.size()) {
      detail::fail(errc::invalid_argument, "value ", id, " belongs to another graph");
    }
    return id;
  }

  value add_node(const char* kind, detail::operation action, const std::vector<value>& inputs) {
    detail::node made{detail::concat(kind, "_", flow_.nodes.size()), kind, std::move(action), {}};
    for (const value given : inputs) made.inputs.push_back(id_of(given));
    return value{flow_.add(std::move(made))};
  }

  value apply(const char* kind, value x, detail::op::pointwise action) {
    return add_node(kind, action, {x});
  }

  detail::dataflow flow_;
};

}

#endif  // MILLRACE_NET_GRAPH_HPP
