// The scale (input scale x weight scale) and bias that dequantise each output channel's int32 sums.
#ifndef MILLRACE_CONV_DETAIL_INT8_CHANNEL_TERMS_HPP
#define MILLRACE_CONV_DETAIL_INT8_CHANNEL_TERMS_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/conv/detail/int8/layer.hpp"

namespace millrace::inline v1::detail {

class channel_terms {
 public:
  /// Refuses a channel whose scale or bias is not finite, or whose sums could overflow int32.
  channel_terms(const integer_weights& weights, std::span<const float> bias,
                const quant_params& input)
      : input_{input}, scales_{weights.scales}, bias_(bias.begin(), bias.end()) {
    const std::size_t columns = weights.values.size() / scales_.size();
    for (std::size_t channel = 0; channel < scales_.size(); ++channel) {
      scales_[channel] *= input.scale;
      check(channel, std::span{weights.values}.subspan(channel * columns, columns));
    }
  }

  [[nodiscard]] int8_call call(const call_geometry& sizes, const int8_buffers& buffers,
                               const activation& last_step,
                               const requantization& requant) const noexcept {
    return {sizes, buffers, input_, scales_.data(), bias_.data(), last_step, requant};
  }

 private:
  void check(std::size_t channel, std::span<const std::int16_t> row) const {
    if (!std::isfinite(scales_[channel]) || !std::isfinite(bias_[channel])) {
      fail(errc::invalid_argument, "output channel ", channel, " has a scale of ", scales_[channel],
           " and a bias of ", bias_[channel], "; both must be finite");
    }
    if (row.size() * 255 * 255 <= INT32_MAX) return;
    std::int64_t above = 0;
    std::int64_t below = 0;
    for (const std::int16_t weight : row) (weight > 0 ? above : below) += std::abs(weight);
    const std::int64_t rise = 255 - input_.zero_point;
    const std::int64_t most = std::max(above * rise + below * input_.zero_point,
                                       above * input_.zero_point + below * rise);
    if (most > INT32_MAX) {
      fail(errc::limit_exceeded, "the sums of output channel ", channel, " could reach ", most,
           ", and overflow 32 bits; keep this layer in float32");
    }
  }

  quant_params input_;
  std::vector<float> scales_;
  std::vector<float> bias_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_CHANNEL_TERMS_HPP
