// A layer's geometry, read from its node's attributes and its weights' shape.
#ifndef MILLRACE_NET_DETAIL_PASSES_LAYER_FORM_HPP
#define MILLRACE_NET_DETAIL_PASSES_LAYER_FORM_HPP

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "millrace/net/detail/operators/layer.hpp"

namespace millrace::inline v1::detail {

/// Whether `given` is a convolution, or a product with `weights` that are a constant matrix.
inline bool is_layer(const node& given, const constant* weights) {
  if (given.has(trait::convolves | trait::deconvolves)) return true;
  if (!given.has(trait::multiplies_matrices) || given.flag("transA")) return false;
  return weights != nullptr && weights->shape.size() == 2 && element_count(weights->shape) != 0;
}

inline bool is_layer(const node& given, const dataflow& flow) {
  const value_id weights = given.input(1);
  return is_layer(
      given, flow.deferred.contains(weights) ? flow.constants[weights].get() : flow.reals(weights));
}

class layer_form {
 public:
  layer_form(const node& given, const dims& weights) {
    if (element_count(weights) == 0)
      fail(errc::invalid_argument, "the weights are empty: their shape is ", shape_text(weights));
    given.has(trait::multiplies_matrices) ? read_matrix(given, weights)
                                          : read_window(given, weights);
  }

  [[nodiscard]] layer_geometry geometry() const { return {oihw, options}; }

 protected:
  layer made;
  conv_options options;
  shape4 oihw = {};  ///< The weights' shape, whatever the node's own order.

 private:
  void read_matrix(const node& given, const dims& weights) {
    made.matrix_input = given.has(trait::has_addend) && !given.flag("any_rank");
    oihw = {weights[0], weights[1], 1, 1};
    if (!given.flag("transB")) std::swap(oihw[0], oihw[1]);
  }

  void read_window(const node& given, const dims& weights) {
    const window_attributes window{given, std::max<std::size_t>(weights.size(), 3) - 2};
    made.spatial_axes = weights.size() < 3 ? 2 : window.axes;
    made.padding = window.rule;
    oihw = as_images(weights, made.spatial_axes, "the weights");
    const pool_options& steps = window.options;
    if (!given.integers("kernel_shape").empty() &&
        (steps.size.y != oihw[2] || steps.size.x != oihw[3])) {
      fail(errc::corrupt, "kernel_shape differs from the weights' ", shape_text(weights));
    }
    options = {steps.stride, steps.padding, steps.dilation,
               static_cast<std::size_t>(given.integer("group", 1))};
    if (given.has(trait::convolves)) return;
    const layer_geometry forward{oihw, options};
    oihw[0] = forward.groups * forward.channels;
    oihw[1] = forward.rows;
    const window_step extra = window.pair(given.integers("output_padding"), 0);
    made.transposed = {{{forward.y, extra.y}, {forward.x, extra.x}}};
    if (const integer_list sizes = given.integers("output_shape"); !sizes.empty()) {
      const window_step lengths =
          window.pair(std::span{sizes}.last(std::min(sizes.size(), window.axes)), 1);
      (*made.transposed)[0].length = lengths.y;
      (*made.transposed)[1].length = lengths.x;
    }
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_LAYER_FORM_HPP
