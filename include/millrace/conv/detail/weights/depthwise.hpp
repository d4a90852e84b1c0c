// The weights of a depthwise layer, and the layout of its padded copy of the input.
#ifndef MILLRACE_CONV_DETAIL_WEIGHTS_DEPTHWISE_HPP
#define MILLRACE_CONV_DETAIL_WEIGHTS_DEPTHWISE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// With one output channel per group, a packed panel would be used only once, so such layers have
/// their own kernel. That kernel pads its input, which takes too much memory for a huge window.
inline bool suits_depthwise_kernel(const layer_geometry& layer) noexcept {
  const auto suits = [](const window_axis& axis) { return axis.stride <= 2 && axis.reach() < 256; };
  return layer.rows == 1 && layer.channels == 1 && suits(layer.y) && suits(layer.x);
}

/// The usual depthwise layer needs no padded copy on a target with registers for all its weights,
/// and masks that keep loads and stores inside a row.
inline bool fits_in_registers(const layer_geometry& layer, const target_facts& target) noexcept {
  const auto fits = [](const window_axis& axis) { return axis.taps == 3 && axis.dilation == 1; };
  return target.is_wide() && fits(layer.y) && fits(layer.x) && layer.y.stride == layer.x.stride;
}

/// On any target, a square kernel of the usual sizes needs no padded copy either.
inline bool suits_depthwise_tiles(const layer_geometry& layer) noexcept {
  const std::size_t taps = layer.y.taps;
  const auto suits = [&](const window_axis& axis) {
    return axis.taps == taps && axis.dilation == 1 && axis.stride == layer.y.stride &&
           std::max(axis.before, axis.after) < taps;
  };
  return (taps == 3 || taps == 5 || taps == 7) && suits(layer.y) && suits(layer.x);
}

/// How far past either end of a plane such a layer may load.
inline std::size_t depthwise_margin(const layer_geometry& layer,
                                    const target_facts& target) noexcept {
  return layer.x.stride * target.lanes + layer.x.taps;
}

/// For each channel, a list of its taps.
class depthwise_weights {
 public:
  struct tap {
    float weight;
    std::uint32_t index;
  };

  depthwise_weights(const float* oihw, const layer_geometry& layer, bool skip_zeros)
      : skips_zeros_{skip_zeros} {
    for (std::size_t channel = 0; channel < layer.groups; ++channel) {
      for (std::uint32_t index = 0; index < layer.taps(); ++index) {
        const float weight = *oihw++;
        if (weight != 0 || !skip_zeros) taps_.push_back({weight, index});
      }
      starts_.push_back(taps_.size());
    }
  }

  [[nodiscard]] bool skips_zeros() const noexcept { return skips_zeros_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return taps_.size() * sizeof(tap); }

  [[nodiscard]] std::span<const tap> at(std::size_t channel) const noexcept {
    return {taps_.data() + starts_[channel], taps_.data() + starts_[channel + 1]};
  }

 private:
  bool skips_zeros_;
  std::vector<tap> taps_;
  std::vector<std::size_t> starts_{0};
};

/// Whether the tiles of depthwise_tiles.inl are used, unless there is a residual.
inline bool takes_whole_planes(const layer_geometry& layer, const depthwise_weights& weights,
                               const target_facts& target) noexcept {
  return !weights.skips_zeros() && suits_depthwise_tiles(layer) &&
         !fits_in_registers(layer, target);
}

/// A strip of one channel's padded input, split by the stride into phases. Each tap then reads one
/// phase at a fixed distance from the output pixel, so that rows can be summed as one flat run.
struct depthwise_stage {
  static constexpr std::size_t run_vectors = 8;  ///< Enough sums to hide the latency of an FMA.

  depthwise_stage(const call_geometry& call, const target_facts& target) noexcept
      : pitch{ceil_div(call.x.before + call.in.width + call.x.after, call.x.stride)},
        halo{call.y.reach() / call.y.stride},
        phases{call.y.stride * call.x.stride} {
    const std::size_t fitting = target.caches.l1 / 2 / ((phases + 1) * pitch * sizeof(float));
    strips = ceil_div(call.out.height, std::max({fitting, 2 * halo, std::size_t{1}}));
    rows = ceil_div(call.out.height, strips);
    // A run may go past the last row. It reads zeros there, and its sums are dropped.
    const std::size_t overrun = run_vectors * target.lanes;
    phase_floats = round_up((rows + halo) * pitch + overrun, target.lanes);
    sums_floats = round_up(rows * pitch + overrun, target.lanes);
    table_floats = call.taps();
  }

  [[nodiscard]] std::size_t input_floats() const noexcept { return phases * phase_floats; }
  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return input_floats() + sums_floats + table_floats;
  }

  std::size_t pitch;
  std::size_t halo;  ///< Rows that a phase has beyond those of the strip's output.
  std::size_t phases;
  std::size_t strips = 0;
  std::size_t rows = 0;  ///< Output rows in each strip but the last.
  std::size_t phase_floats = 0;
  std::size_t sums_floats = 0;
  std::size_t table_floats = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_WEIGHTS_DEPTHWISE_HPP
