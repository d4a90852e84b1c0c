// The description of a network, built in code or read from a file.
#ifndef MILLRACE_NET_GRAPH_HPP
#define MILLRACE_NET_GRAPH_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "millrace/conv/batch_norm.hpp"
#include "millrace/conv/detail/operands.hpp"
#include "millrace/conv/options.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/net/options.hpp"
#include "millrace/net/port.hpp"

namespace millrace::inline v1 {

namespace detail {

struct dataflow;

}  // namespace detail

/// Operations from some inputs to some outputs, with the meanings that ONNX gives them.
/// It copies the weights that it is given. Shapes are checked when a `network` is made from it.
class graph {
 public:
  /// A tensor in the graph that returned it.
  enum class value : std::size_t {};

  /// Starts with one float32 input.
  explicit graph(std::vector<std::size_t> input_shape);
  explicit graph(detail::dataflow flow);

  graph(const graph& other);
  graph(graph&& other) noexcept;
  graph& operator=(const graph& other);
  graph& operator=(graph&& other) noexcept;
  ~graph();

  [[nodiscard]] static value input() noexcept { return value{0}; }

  [[nodiscard]] const std::vector<port>& inputs() const;

  /// Appends an input.
  value add_input(port added);

  void add_output(value result, std::string name = "output");

  template <detail::array_like Values>
  value constant(const Values& values) {
    value made{};
    if constexpr (detail::check_float_tensors<Values>()) {
      made = add_constant({values.shape().begin(), values.shape().end()},
                          detail::contiguous<float>{values}.data());
    }
    return made;
  }

  /// `weights` are OIHW.
  template <detail::array_like Weights, detail::array_like Bias>
  value conv(value x, const Weights& weights, const Bias& bias, const conv_options& options = {}) {
    return add_conv({x, constant(weights), constant(bias)}, options);
  }

  template <detail::array_like Weights>
  value conv(value x, const Weights& weights, const conv_options& options = {}) {
    return add_conv({x, constant(weights)}, options);
  }

  /// A fully connected layer. `weights` are (outputs, inputs), as in PyTorch.
  template <detail::array_like Weights, detail::array_like Bias>
  value linear(value x, const Weights& weights, const Bias& bias) {
    const value product = add_product(x, constant(weights));
    return add(product, constant(bias));
  }

  value batch_norm(value x, const millrace::batch_norm& norm);

  value relu(value x);
  value clamp(value x, float low, float high);
  value leaky_relu(value x, float slope);
  value sigmoid(value x);
  value hard_sigmoid(value x);
  value hard_swish(value x);
  value silu(value x);
  value gelu(value x);

  /// `add` and `multiply` broadcast as NumPy does.
  value add(value a, value b);
  value multiply(value a, value b);

  value max_pool(value x, const pool_options& options = {});
  value average_pool(value x, const pool_options& options = {});
  value global_average_pool(value x);

  /// Reshapes to (batch, everything else).
  value flatten(value x);
  /// One extent may be -1, and is then inferred.
  value reshape(value x, const std::vector<std::int64_t>& shape);
  value softmax(value x, std::int64_t axis = -1);
  value concat(const std::vector<value>& parts, std::int64_t axis = 1);

  /// Zeroes the fraction `sparsity` of each layer's weights, the smallest first. Skips the first
  /// convolution and depthwise ones. Without fine-tuning, pruning costs accuracy.
  MILLRACE_ON_USE
  void prune(double sparsity);

  /// Makes the first input take NCHW `std::uint8_t` pixels, and computes `(pixel / 255 - mean) /
  /// deviation`. Give one value of each, or one per channel. Call it once the graph is complete.
  MILLRACE_ON_USE
  void take_pixels(const std::vector<float>& mean, const std::vector<float>& deviation);

  /// For `network`, which takes the graph apart.
  friend detail::dataflow dataflow_of(graph&& whole);

 private:
  [[nodiscard]] detail::dataflow& flow() const;

  value add_constant(const std::vector<std::size_t>& shape, const float* values);

  value add_conv(const std::vector<value>& inputs, const conv_options& options);

  value add_product(value x, value weights);

  std::unique_ptr<detail::dataflow> flow_;
};

template <std::same_as<graph> Graph>
void prune(Graph& whole, double sparsity) {
  whole.prune(sparsity);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_GRAPH_HPP
