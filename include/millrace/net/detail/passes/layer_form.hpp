// A layer's geometry, read from its node's attributes and its weights' shape.
#ifndef MILLRACE_NET_DETAIL_PASSES_LAYER_FORM_HPP
#define MILLRACE_NET_DETAIL_PASSES_LAYER_FORM_HPP

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "millrace/net/detail/operators/layer.hpp"

namespace millrace::inline v1::detail {

/// Whether `given` is a convolution, or a product with a constant matrix.
inline bool is_layer(const node& given, const dataflow& flow) {
  if (given.has(trait::convolves | trait::deconvolves)) return true;
  if (!given.has(trait::multiplies_matrices) || given.flag("transA")) return false;
  const constant* weights = flow.reals(given.inputs[1]);
  return weights != nullptr && weights->shape.size() == 2 && !weights->floats.empty();
}

class layer_form {
 public:
  layer_form(const node& given, const dims& weights) {
    if (element_count(weights) == 0)
      fail(errc::invalid_argument, "the weights are empty: their shape is ", shape_text(weights));
    given.has(trait::multiplies_matrices) ? read_matrix(given, weights)
                                          : read_window(given, weights);
  }

  [[nodiscard]] layer_geometry geometry() const { return {shape_, options_}; }

 protected:
  layer layer_;
  conv_options options_;
  shape4 shape_ = {};  ///< OIHW, whatever the node's own order.

 private:
  void read_matrix(const node& given, const dims& weights) {
    layer_.matrix_input = given.has(trait::has_addend) && !given.flag("any_rank");
    shape_ = {weights[0], weights[1], 1, 1};
    if (!given.flag("transB")) std::swap(shape_[0], shape_[1]);
  }

  void read_window(const node& given, const dims& weights) {
    const window_attributes window{given, std::max<std::size_t>(weights.size(), 3) - 2};
    layer_.spatial_axes = weights.size() < 3 ? 2 : window.axes;
    layer_.padding = window.rule;
    shape_ = as_images(weights, layer_.spatial_axes, "the weights");
    const pool_options& steps = window.options;
    if (!given.integers("kernel_shape").empty() &&
        (steps.size.y != shape_[2] || steps.size.x != shape_[3])) {
      fail(errc::corrupt, "kernel_shape differs from the weights' ", shape_text(weights));
    }
    options_ = {steps.stride, steps.padding, steps.dilation,
                static_cast<std::size_t>(given.integer("group", 1))};
    if (given.has(trait::convolves)) return;
    const layer_geometry forward{shape_, options_};
    shape_[0] = forward.groups * forward.channels;
    shape_[1] = forward.rows;
    const window_step extra = window.pair(given.integers("output_padding"), 0);
    layer_.transposed = {{{forward.y, extra.y}, {forward.x, extra.x}}};
    if (const integer_list sizes = given.integers("output_shape"); !sizes.empty()) {
      const window_step lengths =
          window.pair(std::span{sizes}.last(std::min(sizes.size(), window.axes)), 1);
      (*layer_.transposed)[0].length = lengths.y;
      (*layer_.transposed)[1].length = lengths.x;
    }
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_LAYER_FORM_HPP
