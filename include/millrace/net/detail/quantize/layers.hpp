// A graph's convolutions and linear layers, with their weights and biases open to change.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_LAYERS_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_LAYERS_HPP

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/net/detail/passes/layer_form.hpp"
#include "millrace/net/detail/passes/uses.hpp"
#include "millrace/net/detail/quantize/taps.hpp"

namespace millrace::inline v1::detail {

inline void set_floats(dataflow& flow, value_id value, std::vector<float> floats) {
  flow.constants[value] =
      std::make_shared<const constant>(flow.constants[value]->shape, std::move(floats));
}

/// The shares of a layer's weights that are zero.
struct zero_shares {
  double all = 0;
  double in_groups_of_4 = 0;  ///< Aligned input channels, at one tap.

  [[nodiscard]] double in_groups_of(std::size_t group) const noexcept {
    return group == 4 ? in_groups_of_4 : all;
  }
};

/// It refers to tensors by number, so it serves for every copy of its graph.
class graph_layer : layer_form {
 public:
  graph_layer(const node& given, const dims& weights_shape)
      : layer_form{given, weights_shape},
        subject{given},
        input{given.inputs[0]},
        weights{given.inputs[1]},
        output{given.outputs[0]} {}

  using layer_form::geometry;
  using layer_form::to_oihw;

  node subject;
  value_id input;
  value_id weights;  ///< No other node uses it, so it identifies the layer.
  /// One value for each output channel. `no_value` if the layer cannot be edited: a transposed
  /// convolution, a Gemm with `alpha` or a computed addend, or weights that are quantised already.
  value_id bias = no_value;
  value_id output;  ///< With the bias added.

  [[nodiscard]] bool is_editable() const noexcept { return bias != no_value; }
  [[nodiscard]] bool is_linear() const noexcept { return made.spatial_axes == 0; }
  [[nodiscard]] std::size_t rows() const noexcept { return oihw[0]; }
  [[nodiscard]] channel_axis axis() const noexcept {
    return is_linear() ? channel_axis::last : channel_axis::second;
  }

  /// As in PyTorch: OIHW, or (outputs, inputs).
  [[nodiscard]] dims shape() const {
    return is_linear() ? dims{oihw[0], oihw[1]} : from_images(oihw, made.spatial_axes);
  }

  /// The shape in which a value for each input channel broadcasts.
  [[nodiscard]] dims channel_shape() const {
    dims sizes(made.spatial_axes + 1, 1);
    sizes[0] = options.groups * oihw[1];
    return sizes;
  }

  /// A linear layer's pixels are its tokens. A transposed convolution does its products once for
  /// each input pixel, so those count as its output's.
  [[nodiscard]] call_geometry sizes_for(const dims& input_shape) const {
    layer_geometry sizes = geometry();
    if (is_linear()) return {sizes, {1, oihw[1], 1, element_count(input_shape) / oihw[1]}};
    const shape4 in = as_images(input_shape, made.spatial_axes, "the input");
    if (made.transposed)
      return {sizes, image_batch{in}, image_batch{{in[0], rows(), in[2], in[3]}}};
    sizes.y = padded(sizes.y, made.padding, in[2]);
    sizes.x = padded(sizes.x, made.padding, in[3]);
    return {sizes, in};
  }

  [[nodiscard]] zero_shares zeros(const dataflow& flow) const {
    const std::vector<float> values = to_oihw(flow.weights(weights)->floats);
    const auto count = static_cast<double>(std::count(values.begin(), values.end(), 0.0F));
    return {count / static_cast<double>(values.size()), zero_k_group_share(geometry(), values)};
  }

  /// Calls `visit(row, channel, tap, index)` for each weight of an editable layer, in memory order.
  /// `channel` counts the input's channels over all groups.
  template <class Visit>
  void for_each_weight(const Visit& visit) const {
    const layer_geometry sizes = geometry();
    std::size_t index = 0;
    if (is_linear() && !subject.flag("transB")) {
      for (std::size_t channel = 0; channel < sizes.channels; ++channel) {
        for (std::size_t row = 0; row < rows(); ++row) visit(row, channel, std::size_t{0}, index++);
      }
      return;
    }
    for (std::size_t row = 0; row < rows(); ++row) {
      const std::size_t first = row / sizes.rows * sizes.channels;
      for (std::size_t channel = first; channel < first + sizes.channels; ++channel) {
        for (std::size_t tap = 0; tap < sizes.taps(); ++tap) visit(row, channel, tap, index++);
      }
    }
  }

  /// Makes each output channel `scales` times what it was, plus `shifts` if there are any.
  void transform_outputs(dataflow& flow, std::span<const float> scales,
                         std::span<const float> shifts = {}) const {
    std::vector<float> values = flow.constants[weights]->floats;
    for_each_weight([&](std::size_t row, std::size_t, std::size_t, std::size_t index) {
      values[index] *= scales[row];
    });
    set_floats(flow, weights, std::move(values));
    values = flow.constants[bias]->floats;
    for (std::size_t row = 0; row < rows(); ++row)
      values[row] = values[row] * scales[row] + (shifts.empty() ? 0 : shifts[row]);
    set_floats(flow, bias, std::move(values));
  }

  /// Keeps the outputs as they are when each input channel is multiplied by its factor.
  void absorb_input_factors(dataflow& flow, std::span<const float> factors) const {
    std::vector<float> values = flow.constants[weights]->floats;
    for_each_weight([&](std::size_t, std::size_t channel, std::size_t, std::size_t index) {
      values[index] /= factors[channel];
    });
    set_floats(flow, weights, std::move(values));
  }
};

/// Gives the layer at node `index` a bias of its own, if it can have one. A MatMul's is an Add:
/// the one that follows it, or a new one, which goes into `added`.
inline void attach_bias(graph_layer& layer, std::size_t index, dataflow& flow,
                        const value_uses& uses, std::map<value_id, std::vector<node>>& added) {
  const auto is_bias = [&](value_id value) {
    return flow.reals(value) != nullptr && flow.reals(value)->shape == dims{layer.rows()};
  };
  const auto own_copy = [&](value_id value) {
    return layer.bias = flow.add(value != no_value ? flow.constants[value]
                                                   : std::make_shared<const constant>(
                                                         dims{layer.rows()}, element_kind::real));
  };
  node& given = flow.nodes[index];
  if (given.has(trait::deconvolves) || given.number("alpha", 1) != 1 ||
      given.number("beta", 1) != 1 || (given.input(2) != no_value && !is_bias(given.input(2))))
    return;
  if (given.has(trait::convolves) || given.input(2) != no_value) {
    given.inputs = {layer.input, layer.weights, own_copy(given.input(2))};
    return;
  }
  const auto next = uses.only_consumer(layer.output);
  if (node* sum = next ? &flow.nodes[*next] : nullptr;
      sum != nullptr && sum->has(trait::adds) && is_bias(other_input(*sum, layer.output))) {
    sum->inputs = {layer.output, own_copy(other_input(*sum, layer.output))};
    layer.output = sum->outputs[0];
    return;
  }
  const value_id product = given.outputs[0] = flow.add(nullptr);
  added[product] = {{.name = given.name + "_bias",
                     .kind = "Add",
                     .inputs = {product, own_copy(no_value)},
                     .outputs = {layer.output},
                     .op = find_operator("Add")}};
}

/// Lists the layers in order, and gives each one weights and a bias that it shares with no other.
inline std::vector<graph_layer> separate_layers(dataflow& flow) {
  const value_uses uses{flow};
  std::vector<graph_layer> layers;
  std::map<value_id, std::vector<node>> added;
  for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
    node& each = flow.nodes[index];
    if (!is_layer(each, flow)) continue;
    const value_id weights = each.inputs[1];
    const bool is_quantized = flow.scales.contains(weights);
    if (!is_quantized) each.inputs[1] = flow.add(flow.constants[weights]);
    layers.emplace_back(each, flow.constants[weights]->shape);
    if (!is_quantized) attach_bias(layers.back(), index, flow, uses, added);
  }
  insert_after_producers(flow, added);
  return layers;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_LAYERS_HPP
