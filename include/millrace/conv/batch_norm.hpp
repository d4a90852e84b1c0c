// Folding a batch normalisation into the convolution before it.
#ifndef MILLRACE_CONV_BATCH_NORM_HPP
#define MILLRACE_CONV_BATCH_NORM_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "millrace/conv/operands.hpp"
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

/// Changes OIHW `weights` and `bias` so that the convolution alone gives what it gave with `norm`
/// after it. Zero weights stay zero. After an error neither has changed.
template <tensor_of<float> Weights, tensor_of<float> Bias>
void fold_batch_norm(Weights&& weights, Bias&& bias, const batch_norm& norm) {
  const std::array channels{detail::shape_of<4>(weights, "the weights (OIHW)")[0]};
  detail::require_shape(bias, channels, "the bias");
  detail::require_shape(norm.scale, channels, "the batch norm's scale");
  detail::require_shape(norm.shift, channels, "the batch norm's shift");
  detail::require_shape(norm.mean, channels, "the batch norm's mean");
  detail::require_shape(norm.variance, channels, "the batch norm's variance");
  const std::span<float> all_weights = detail::writable_values(weights, "the weights");
  const std::span<float> biases = detail::writable_values(bias, "the bias");

  std::vector<double> factors;
  for (std::size_t c = 0; c < biases.size(); ++c) {
    factors.push_back(norm.scale(c) / std::sqrt(double{norm.variance(c)} + norm.epsilon));
    if (!std::isfinite(factors.back())) {
      detail::fail(errc::invalid_argument, "the batch norm cannot scale channel ", c, " by ",
                   norm.scale(c), " with a variance of ", norm.variance(c));
    }
  }
  for (std::size_t c = 0; c < biases.size(); ++c) {
    const std::size_t columns = all_weights.size() / biases.size();
    for (float& weight : all_weights.subspan(c * columns, columns)) {
      weight = static_cast<float>(weight * factors[c]);
    }
    biases[c] = static_cast<float>((double{biases[c]} - norm.mean(c)) * factors[c] + norm.shift(c));
  }
}

}

#endif  // MILLRACE_CONV_BATCH_NORM_HPP
