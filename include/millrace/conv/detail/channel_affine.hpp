// A batch normalisation, ready to fold into weights.
#ifndef MILLRACE_CONV_DETAIL_CHANNEL_AFFINE_HPP
#define MILLRACE_CONV_DETAIL_CHANNEL_AFFINE_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/core/shape.hpp"

namespace millrace::inline v1::detail {

/// A batch norm as one product and one sum for each channel.
class channel_affine {
 public:
  channel_affine(std::span<const float> scale, std::span<const float> shift,
                 std::span<const float> mean, std::span<const float> variance, float epsilon) {
    const std::array lengths{scale.size(), shift.size(), mean.size(), variance.size()};
    if (std::count(lengths.begin(), lengths.end(), scale.size()) != 4) {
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

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_CHANNEL_AFFINE_HPP
