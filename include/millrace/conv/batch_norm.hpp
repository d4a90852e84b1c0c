// Folding a batch normalisation into the convolution before it.
#ifndef MILLRACE_CONV_BATCH_NORM_HPP
#define MILLRACE_CONV_BATCH_NORM_HPP

#include <algorithm>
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

namespace detail {

/// A batch norm as one product and one sum for each channel.
class channel_affine {
 public:
  channel_affine(std::span<const float> scale, std::span<const float> shift,
                 std::span<const float> mean, std::span<const float> variance, float epsilon) {
    const std::array lengths{scale.size(), shift.size(), mean.size(), variance.size()};
    if (std::ranges::count(lengths, scale.size()) != 4) {
      fail(errc::mismatch, "the batch norm's scale, shift, mean and variance differ in length: ",
           shape_text(lengths));
    }
    for (std::size_t c = 0; c < scale.size(); ++c) {
      const double factor = scale[c] / std::sqrt(double{variance[c]} + epsilon);
      if (!std::isfinite(factor)) {
        fail(errc::invalid_argument, "the batch norm cannot scale channel ", c, " by ", scale[c],
             " with a variance of ", variance[c]);
      }
      channels_.push_back({factor, shift[c] - mean[c] * factor});
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return channels_.size(); }

  /// `weights` has a row for each channel, and `bias` a value.
  void apply(std::span<float> weights, std::span<float> bias) const noexcept {
    for (std::size_t c = 0; c < size(); ++c) {
      const std::size_t columns = weights.size() / size();
      for (float& weight : weights.subspan(c * columns, columns)) {
        weight = static_cast<float>(weight * channels_[c].factor);
      }
      bias[c] = static_cast<float>(bias[c] * channels_[c].factor + channels_[c].term);
    }
  }

 private:
  struct channel {
    double factor;
    double term;
  };
  std::vector<channel> channels_;
};

}

/// Changes OIHW `weights` and `bias` so that the convolution alone gives what it gave with `norm`
/// after it. Zero weights stay zero. After an error neither has changed.
template <tensor_of<float> Weights, tensor_of<float> Bias>
void fold_batch_norm(Weights&& weights, Bias&& bias, const batch_norm& norm) {
  const std::array channels{detail::shape_of<4>(weights, "the weights (OIHW)")[0]};
  detail::require_shape(bias, channels, "the bias");
  detail::require_shape(norm.scale, channels, "the batch norm's scale");
  const detail::channel_affine affine{norm.scale.storage(), norm.shift.storage(),
                                      norm.mean.storage(), norm.variance.storage(), norm.epsilon};
  affine.apply(detail::writable_values(weights, "the weights"),
               detail::writable_values(bias, "the bias"));
}

}

#endif  // MILLRACE_CONV_BATCH_NORM_HPP
