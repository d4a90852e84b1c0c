// A layer's geometry, read from its node's attributes and its weights' shape.
#ifndef MILLRACE_NET_DETAIL_PASSES_LAYER_FORM_HPP
#define MILLRACE_NET_DETAIL_PASSES_LAYER_FORM_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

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
  layer_form(const node& given, const dims& weights)
      : output_axis_{given.has(trait::convolves) || given.flag("transB") ? 0U : 1U} {
    if (element_count(weights) == 0)
      fail(errc::invalid_argument, "the weights are empty: their shape is ", shape_text(weights));
    given.has(trait::multiplies_matrices) ? read_matrix(given, weights)
                                          : read_window(given, weights);
  }

  [[nodiscard]] layer_geometry geometry() const { return {oihw, options}; }
  [[nodiscard]] std::size_t output_channels() const noexcept { return oihw[0]; }

  /// The axis of the node's own weights that runs over output channels, or over those of a group.
  [[nodiscard]] std::size_t output_axis() const noexcept { return output_axis_; }

  /// `axis` may count from the end.
  [[nodiscard]] bool is_output_axis(std::int64_t axis, std::size_t rank) const noexcept {
    return std::cmp_equal(axis < 0 ? axis + static_cast<std::int64_t>(rank) : axis, output_axis_);
  }

  /// Reorders weights from the node's own order to OIHW.
  template <class Weight>
  [[nodiscard]] std::vector<Weight> to_oihw(std::vector<Weight> weights) const {
    if (output_axis_ == 0) return weights;
    const layer_geometry sizes = geometry();
    return transposed(weights, sizes.groups, sizes.channels, sizes.rows, sizes.taps());
  }

  template <class Weight>
  [[nodiscard]] std::vector<Weight> from_oihw(std::vector<Weight> weights) const {
    if (output_axis_ == 0) return weights;
    const layer_geometry sizes = geometry();
    return transposed(weights, sizes.groups, sizes.rows, sizes.channels, sizes.taps());
  }

 protected:
  layer made;
  conv_options options;
  shape4 oihw = {};  ///< The weights' shape, whatever the node's own order.

 private:
  /// Takes `groups` matrices of `rows` by `columns` runs of `taps`, and transposes each.
  template <class Weight>
  static std::vector<Weight> transposed(const std::vector<Weight>& given, std::size_t groups,
                                        std::size_t rows, std::size_t columns, std::size_t taps) {
    constexpr std::size_t tile = 16;  // Rows whose lines stay in L1 from one column to the next.
    std::vector<Weight> result(given.size());
    const Weight* const from = given.data();
    Weight* const to = result.data();
    for (std::size_t group = 0; group < groups; ++group) {
      for (std::size_t top = 0; top < rows; top += tile) {
        for (std::size_t column = 0; column < columns; ++column) {
          for (std::size_t row = top; row < std::min(top + tile, rows); ++row) {
            for (std::size_t tap = 0; tap < taps; ++tap) {
              to[((group * columns + column) * rows + row) * taps + tap] =
                  from[((group * rows + row) * columns + column) * taps + tap];
            }
          }
        }
      }
    }
    return result;
  }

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

  std::size_t output_axis_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_LAYER_FORM_HPP
