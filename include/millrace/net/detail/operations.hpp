// The operations that a graph is made of. Each has ONNX's meaning, and lists its inputs.
#ifndef MILLRACE_NET_DETAIL_OPERATIONS_HPP
#define MILLRACE_NET_DETAIL_OPERATIONS_HPP

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "millrace/conv/options.hpp"
#include "millrace/net/detail/constant.hpp"
#include "millrace/net/options.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class packed_layer;

/// Padding that follows from the input's size, with any odd pixel after the image or before it.
enum class auto_padding { none, same_upper, same_lower };

namespace op {

/// Input, weights, and perhaps a bias. A 1-D one has its numbers in the options' x.
struct convolution {
  conv_options options;
  auto_padding padding = auto_padding::none;
};

/// Input (..., K) times weights (K, N), or (N, K) if they are `transposed`.
struct linear {
  bool transposed = false;
  float scale = 1;
  bool matrix_input = false;  ///< The input must have two dimensions.
};

/// What a convolution or a linear becomes once its weights are packed. Input.
struct layer {
  std::shared_ptr<const packed_layer<>> packed = {};
  std::size_t spatial_axes = 0;  ///< 0 for a linear.
  auto_padding padding = auto_padding::none;
  bool matrix_input = false;
};

/// Input, scale, shift, mean, variance.
struct batch_norm {
  float epsilon;
};

/// Input, lower limit, upper limit.
struct clip {};

/// A function of each element. Input.
struct pointwise {
  enum class function { clamp, leaky_relu, sigmoid, hard_sigmoid, hard_swish } kind;
  float a = 0;  ///< The lower limit, or the slope.
  float b = 0;  ///< The upper limit, or the intercept.
};

/// Two inputs, broadcast as in NumPy. A list that is `per_channel` lines up with axis 1 instead.
struct binary {
  enum class function { add, multiply } kind;
  bool per_channel = false;
};

/// Input.
struct pool {
  bool average = false;
  pool_options options = {};
  auto_padding padding = auto_padding::none;
  std::size_t spatial_axes = 2;
};

/// Input, axes.
struct mean {
  enum class if_no_axes { all, none, spatial } fallback = if_no_axes::all;
  bool keep_axes = true;
};

/// Input.
struct softmax {
  std::int64_t axis = -1;
  bool with_later_axes = false;
};

/// Input, new shape.
struct reshape {
  bool zero_is_literal = false;
};

/// Input.
struct flatten {
  std::int64_t axis = 1;
};

/// Input, axes.
struct unsqueeze {};

/// Input, axes. With no axes, it drops all of size 1.
struct squeeze {};

/// Any number of inputs.
struct concat {
  std::int64_t axis = 1;
};

/// Input, indices.
struct gather {
  std::int64_t axis = 0;
};

/// Input. Gives a part of its shape.
struct shape {
  std::int64_t start = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
};

/// Input.
struct cast {
  bool to_integer = false;
};

}  // namespace op

using operation =
    std::variant<op::convolution, op::linear, op::layer, op::batch_norm, op::clip, op::pointwise,
                 op::binary, op::pool, op::mean, op::softmax, op::reshape, op::flatten,
                 op::unsqueeze, op::squeeze, op::concat, op::gather, op::shape, op::cast>;

/// Values are numbered. Number 0 is the graph's input.
using value_id = std::size_t;

struct node {
  std::string name;
  std::string kind;  ///< For people: the name of the ONNX operator.
  operation action;
  std::vector<value_id> inputs;
  value_id output = 0;
};

/// Nodes come after those that make their inputs.
struct dataflow {
  dims input_shape;
  std::vector<shared_constant> constants{nullptr};  ///< For each value; null if it is computed.
  std::vector<node> nodes = {};
  std::vector<value_id> outputs = {};
  std::vector<std::string> output_names = {};

  value_id add(constant value) {
    constants.push_back(std::make_shared<const constant>(std::move(value)));
    return constants.size() - 1;
  }

  value_id add_computed() {
    constants.emplace_back();
    return constants.size() - 1;
  }

  value_id add(node made) {
    made.output = add_computed();
    return nodes.emplace_back(std::move(made)).output;
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATIONS_HPP
