// Folding a batch normalisation into the convolution before it.
#ifndef MILLRACE_CONV_BATCH_NORM_HPP
#define MILLRACE_CONV_BATCH_NORM_HPP

#include <array>
#include <span>

#include "millrace/conv/detail/operands.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1 {

/// (x - mean) / sqrt(variance + epsilon) * scale + shift, with one of each for a channel.
struct batch_norm {
  tensor<float, 1> scale = {};
  tensor<float, 1> shift = {};
  tensor<float, 1> mean = {};
  tensor<float, 1> variance = {};
  float epsilon = 1e-5F;
};

namespace detail {

void fold_norm(std::span<float> weights, std::span<float> bias, const batch_norm& norm);

}  // namespace detail

/// Changes OIHW `weights` and `bias` so that the convolution alone gives what it gave with `norm`
/// after it. Zero weights stay zero. After an error neither has changed.
template <detail::array_like Weights, detail::array_like Bias>
void fold_batch_norm(Weights&& weights, Bias&& bias, const batch_norm& norm) {
  if constexpr (detail::check_float_tensors<Weights, Bias>()) {
    const std::array channels{detail::shape_of<4>(weights, "the weights (OIHW)")[0]};
    detail::require_shape(bias, channels, "the bias");
    detail::require_shape(norm.scale, channels, "the batch norm's scale");
    detail::fold_norm(detail::writable_values(weights, "the weights"),
                      detail::writable_values(bias, "the bias"), norm);
  }
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_BATCH_NORM_HPP
