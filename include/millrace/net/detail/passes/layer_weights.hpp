// A layer's weights before packing, while later nodes can still be folded into them.
#ifndef MILLRACE_NET_DETAIL_PASSES_LAYER_WEIGHTS_HPP
#define MILLRACE_NET_DETAIL_PASSES_LAYER_WEIGHTS_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/channel_affine.hpp"
#include "millrace/conv/detail/int8/nhwc/layer.hpp"
#include "millrace/net/detail/operators/layer_adapters.hpp"
#include "millrace/net/detail/passes/layer_form.hpp"

namespace millrace::inline v1::detail {

/// The weights are OIHW, whatever the node's own order.
template <class... OnUse>
class layer_weights : layer_form {
 public:
  /// For a node with constant weights: a Conv, a ConvTranspose, or a MatMul or Gemm of a matrix. A
  /// Gemm's alpha is left to `scale`.
  layer_weights(const node& given, const constant& weights)
      : layer_form{given, weights.shape}, weights_{to_oihw(weights.floats)}, bias_(oihw[0]) {}

  /// An int8 layer. `shape` is that of the node's own weights.
  layer_weights(const node& given, const dims& shape, integer_weights weights,
                const quant_params& input)
      : layer_form{given, shape},
        weights_{std::move(weights.scales)},
        quantized_{std::move(weights.values)},
        input_{input},
        bias_(oihw[0]) {}

  void scale(float factor) {
    if (factor == 1) return;
    for (float& weight : weights_) weight *= factor;
  }

  void set_bias(const constant& bias) {
    if (bias.shape != dims{oihw[0]})
      fail(errc::mismatch, "the bias has shape ", shape_text(bias.shape), ", but must have (",
           oihw[0], ")");
    bias_ = bias.floats;
  }

  /// Folds in a batch norm over the layer's output channels. Returns false for any other.
  bool fold(const channel_affine& norm) {
    if ((made.spatial_axes == 0 && !made.matrix_input) || norm.size() != bias_.size()) return false;
    norm.apply(weights_, bias_);
    return true;
  }

  /// `fold_addend` and `fold_factor` return false unless the constant is per-channel or scalar.
  bool fold_addend(const constant& addend, float times = 1) {
    if (!is_per_channel(addend)) return false;
    for (std::size_t c = 0; c < bias_.size(); ++c)
      bias_[c] += times * addend.floats[c % addend.floats.size()];
    return true;
  }

  bool fold_factor(const constant& factors) {
    const auto is_finite = [](float factor) { return std::isfinite(factor); };
    if (!is_per_channel(factors) ||
        !std::all_of(factors.floats.begin(), factors.floats.end(), is_finite))
      return false;
    const std::size_t columns = weights_.size() / bias_.size();
    for (std::size_t c = 0; c < bias_.size(); ++c) {
      const float factor = factors.floats[c % factors.floats.size()];
      for (float& weight : std::span{weights_}.subspan(c * columns, columns)) weight *= factor;
      bias_[c] *= factor;
    }
    return true;
  }

  [[nodiscard]] layer pack(std::optional<kernel_kind> forced, bool channels_last,
                           std::size_t threads, std::size_t max_bytes) && {
    if (made.transposed) split_into_phases(max_bytes);
    if (input_) {
      made.input_kind = kind_of(*input_);
      const integer_weights integers{std::move(quantized_), std::move(weights_)};
      if (channels_last) {
        made.packed = pack_nhwc_layer(geometry(), integers, bias_, *input_);
      } else {
        made.packed = std::make_shared<const nchw_int8_adapter>(
            pack_layer(geometry(), integers, bias_, *input_, forced, threads));
      }
    } else if (channels_last) {
      made.packed = std::make_shared<const nhwc_float_adapter>(
          pack_nhwc_layer(geometry(), weights_.data(), bias_));
    } else {
      made.packed = std::make_shared<const nchw_float_adapter>(
          pack_layer(geometry(), weights_.data(), bias_, forced, threads));
    }
    return made;
  }

 private:
  [[nodiscard]] bool is_per_channel(const constant& values) const {
    dims per_channel(made.spatial_axes + 1, 1);
    per_channel[0] = bias_.size();
    dims with_batch = per_channel;
    if (made.spatial_axes != 0 || made.matrix_input) with_batch.insert(with_batch.begin(), 1);
    return values.shape == per_channel || values.shape == with_batch ||
           (values.floats.size() == 1 && values.shape.size() <= with_batch.size());
  }

  /// Rewrites the weights as those of the plain convolution that `transposed_axis` describes.
  void split_into_phases(std::size_t max_bytes) {
    const auto& [y, x] = *made.transposed;
    const dims sizes{oihw[0], y.window.stride, x.window.stride,
                     oihw[1], y.plain_taps(),  x.plain_taps()};
    require_size_within(sizes, max_bytes);
    const auto repeat = [&](std::vector<float>& list) {
      std::vector<float> repeated;
      for (const float value : list) repeated.insert(repeated.end(), sizes[1] * sizes[2], value);
      list = std::move(repeated);
    };
    repeat(bias_);
    if (input_) {
      repeat(weights_);
      quantized_ = phased(quantized_, sizes);
    } else {
      weights_ = phased(weights_, sizes);
    }
    oihw = {bias_.size(), oihw[1], sizes[4], sizes[5]};
    options = {.groups = options.groups};
  }

  template <class Weight>
  [[nodiscard]] std::vector<Weight> phased(const std::vector<Weight>& weights,
                                           const dims& sizes) const {
    const auto& [y, x] = *made.transposed;
    std::vector<Weight> result(element_count(sizes));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::size_t across = i % oihw[3] * x.window.dilation;
      const std::size_t down = i / oihw[3] % oihw[2] * y.window.dilation;
      const std::size_t pair = i / oihw[3] / oihw[2];
      const std::size_t row =
          (pair / oihw[1] * sizes[1] + down % sizes[1]) * sizes[2] + across % sizes[2];
      const std::size_t tap =
          (sizes[4] - 1 - down / sizes[1]) * sizes[5] + sizes[5] - 1 - across / sizes[2];
      result[(row * oihw[1] + pair % oihw[1]) * sizes[4] * sizes[5] + tap] = weights[i];
    }
    return result;
  }

  std::vector<float> weights_;  ///< For an int8 layer, the scales of `quantized_`.
  std::vector<std::int16_t> quantized_;
  std::optional<quant_params> input_;
  std::vector<float> bias_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_LAYER_WEIGHTS_HPP
