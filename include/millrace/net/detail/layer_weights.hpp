// A layer's weights between the graph and packing, while later nodes can still be folded in.
#ifndef MILLRACE_NET_DETAIL_LAYER_WEIGHTS_HPP
#define MILLRACE_NET_DETAIL_LAYER_WEIGHTS_HPP

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "millrace/conv/detail/channel_affine.hpp"
#include "millrace/conv/detail/layer.hpp"
#include "millrace/net/detail/bind/windows.hpp"
#include "millrace/net/detail/operations.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class layer_weights {
 public:
  /// `bias` may be null.
  layer_weights(const op::convolution& action, const constant& weights, const constant* bias)
      : layer_{.spatial_axes = weights.shape.size() == 3 ? 1U : 2U, .padding = action.padding},
        options_{action.options},
        shape_{as_images(weights.shape, layer_.spatial_axes, "the weights")},
        weights_{weights.floats},
        bias_{bias != nullptr ? bias->floats
                              : std::vector<float>(weights_.empty() ? 0 : shape_[0])} {
    if (bias != nullptr && bias->shape != dims{shape_[0]}) {
      fail(errc::mismatch, "the bias has shape ", shape_text(bias->shape), ", but must have (",
           shape_[0], ")");
    }
  }

  layer_weights(const op::linear& action, const constant& weights)
      : layer_{.matrix_input = action.matrix_input} {
    if (weights.shape.size() != 2 || weights.floats.empty()) {
      fail(errc::unsupported, "the weights must be a matrix, but have shape ",
           shape_text(weights.shape));
    }
    const std::size_t outputs = weights.shape[action.transposed ? 0 : 1];
    const std::size_t inputs = weights.shape[action.transposed ? 1 : 0];
    shape_ = {outputs, inputs, 1, 1};
    bias_.resize(outputs);
    weights_.reserve(weights.floats.size());
    for (std::size_t o = 0; o < outputs; ++o) {
      for (std::size_t i = 0; i < inputs; ++i) {
        weights_.push_back(action.scale *
                           weights.floats[action.transposed ? o * inputs + i : i * outputs + o]);
      }
    }
  }

  /// Folds in a batch norm if it is over the layer's output channels, and tells whether it was.
  bool fold(const channel_affine& norm) {
    if ((layer_.spatial_axes == 0 && !layer_.matrix_input) || norm.size() != bias_.size())
      return false;
    norm.apply(weights_, bias_);
    return true;
  }

  /// Folds in an added constant if it has one value for each output channel.
  bool fold(const constant& addend) {
    dims per_channel(layer_.spatial_axes + 1, 1);
    per_channel[0] = bias_.size();
    dims with_batch = per_channel;
    if (layer_.spatial_axes != 0 || layer_.matrix_input) with_batch.insert(with_batch.begin(), 1);
    if (addend.integer || (addend.shape != per_channel && addend.shape != with_batch)) return false;
    std::ranges::transform(bias_, addend.floats, bias_.begin(), std::plus{});
    return true;
  }

  [[nodiscard]] op::layer pack(std::optional<kernel_kind> forced, std::size_t threads) const {
    op::layer done = layer_;
    done.packed =
        pack_layer(layer_geometry{shape_, options_}, weights_.data(), bias_, forced, threads);
    return done;
  }

 private:
  op::layer layer_;
  conv_options options_;
  shape4 shape_ = {};
  std::vector<float> weights_;
  std::vector<float> bias_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_LAYER_WEIGHTS_HPP
