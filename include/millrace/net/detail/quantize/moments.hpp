// Statistics of each channel of a tensor, and the correction of a changed layer's outputs by them.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_MOMENTS_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_MOMENTS_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "millrace/net/detail/quantize/taps.hpp"

namespace millrace::inline v1::detail {

class channel_statistics {
 public:
  void add(const tapped_tensor& tensor) {
    channels_.resize(tensor.channels);
    for (const float* value = tensor.values.data();
         value != tensor.values.data() + tensor.values.size(); ++count_) {
      for (totals& channel : channels_) {
        const float x = *value++;
        channel.sum += x;
        channel.squares += double{x} * x;
        channel.low = std::min(channel.low, x);
        channel.high = std::max(channel.high, x);
      }
    }
    zeros_ += static_cast<double>(std::count(tensor.values.begin(), tensor.values.end(), 0.0F));
  }

  /// 0 until a tensor has been added.
  [[nodiscard]] std::size_t size() const noexcept { return channels_.size(); }

  [[nodiscard]] double mean(std::size_t c) const noexcept { return channels_[c].sum / count_; }
  [[nodiscard]] double variance(std::size_t c) const noexcept {
    return std::max(channels_[c].squares / count_ - mean(c) * mean(c), 0.0);
  }
  /// The range includes 0.
  [[nodiscard]] float low(std::size_t c) const noexcept { return channels_[c].low; }
  [[nodiscard]] float high(std::size_t c) const noexcept { return channels_[c].high; }

  [[nodiscard]] double zero_share() const noexcept {
    return zeros_ == 0 ? 0 : zeros_ / count_ / static_cast<double>(size());
  }

 private:
  struct totals {
    double sum = 0;
    double squares = 0;
    float low = 0;
    float high = 0;
  };

  std::vector<totals> channels_;
  double count_ = 0;
  double zeros_ = 0;
};

/// The original model's mean and variance of each output channel of a layer, over the first
/// sample, over the first two, and so on.
class moment_history {
 public:
  /// Enough for a layer with one value a channel: the correction's own noise is 2% of the error.
  static constexpr std::size_t samples = 48;

  struct moments {
    float mean;
    float variance;
  };

  void add(const tapped_tensor& tensor) {
    if (steps_.size() == samples) return;
    seen_.add(tensor);
    std::vector<moments>& step = steps_.emplace_back();
    for (std::size_t c = 0; c < seen_.size(); ++c)
      step.push_back({static_cast<float>(seen_.mean(c)), static_cast<float>(seen_.variance(c))});
  }

  [[nodiscard]] const channel_statistics& overall() const noexcept { return seen_; }
  [[nodiscard]] const std::vector<std::vector<moments>>& steps() const noexcept { return steps_; }

 private:
  channel_statistics seen_;
  std::vector<std::vector<moments>> steps_;
};

/// The moments that are restored. The variances come with the means.
enum class correction { none, means, variances };

/// Bias and variance correction: finds the scale and shift that give a changed layer's channels
/// the original's moments. It applies its estimate to each tensor that it sees, so one pass
/// corrects every layer for what the corrected layers before it leave.
class moment_matcher {
 public:
  moment_matcher(const moment_history& original, correction kind)
      : original_{&original}, most_scale_{kind == correction::variances ? most_scale : 1} {}

  /// Takes the samples of the history, in its order.
  void operator()(const tapped_tensor& tensor) {
    if (step_ < original_->steps().size()) estimate(tensor, original_->steps()[step_++]);
    for (std::size_t first = 0; first < tensor.values.size(); first += tensor.channels) {
      for (std::size_t c = 0; c < scales.size(); ++c)
        tensor.values[first + c] = tensor.values[first + c] * scales[c] + shifts[c];
    }
  }

  std::vector<float> scales;  ///< Empty until it has seen a tensor.
  std::vector<float> shifts;

 private:
  /// A channel that has lost more of its signal is mostly noise, which is not worth amplifying.
  static constexpr double most_scale = 1.25;

  void estimate(const tapped_tensor& tensor, const std::vector<moment_history::moments>& wanted) {
    seen_.add(tensor);
    scales.resize(seen_.size());
    shifts.resize(seen_.size());
    for (std::size_t c = 0; c < seen_.size(); ++c) {
      const double ratio = std::sqrt(wanted[c].variance / seen_.variance(c));
      // A variance above the original's is rounding noise, and the signal under it must not shrink.
      const double scale = std::isfinite(ratio) ? std::clamp(ratio, 1.0, most_scale_) : 1;
      const double shift = wanted[c].mean - scale * seen_.mean(c);
      scales[c] = static_cast<float>(scale);
      shifts[c] = std::isfinite(shift) ? static_cast<float>(shift) : 0;
    }
  }

  const moment_history* original_;
  double most_scale_;
  channel_statistics seen_;
  std::size_t step_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_MOMENTS_HPP
