// The weights of a depthwise layer, with channels along the lanes of vectors.
#ifndef MILLRACE_CONV_DETAIL_NHWC_DEPTHWISE_WEIGHTS_HPP
#define MILLRACE_CONV_DETAIL_NHWC_DEPTHWISE_WEIGHTS_HPP

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// For each vector of channels: the bias, and then each tap. The last vector ends with the last
/// channel, so it may overlap the one before.
class nhwc_depthwise_weights {
 public:
  static bool suits(const layer_geometry& layer, const target_facts& target) noexcept {
    const window_axis& x = layer.x;
    return layer.rows == 1 && layer.channels == 1 && layer.groups >= target.lanes &&
           (x.taps == 3 || x.taps == 5 || x.taps == 7) &&
           (x.stride == 1 || (x.stride == 2 && x.dilation == 1));
  }

  nhwc_depthwise_weights(const float* oihw, std::span<const float> bias,
                         const layer_geometry& layer, const target_facts& target) {
    values_.reserve(round_up(layer.groups, target.lanes) * (1 + layer.taps()));
    for (std::size_t next = 0; next < layer.groups; next += target.lanes) {
      const std::size_t first = std::min(next, layer.groups - target.lanes);
      values_.insert(values_.end(), &bias[first], &bias[first] + target.lanes);
      for (std::size_t tap = 0; tap < layer.taps(); ++tap) {
        for (std::size_t lane = 0; lane < target.lanes; ++lane)
          values_.push_back(oihw[(first + lane) * layer.taps() + tap]);
      }
    }
  }

  [[nodiscard]] const float* data() const noexcept { return values_.data(); }
  [[nodiscard]] std::size_t bytes() const noexcept { return values_.size() * sizeof(float); }

 private:
  std::vector<float, aligned_allocator<float>> values_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_DEPTHWISE_WEIGHTS_HPP
