// The packed weights of an int8 depthwise layer, and the block sizes of one call.
#ifndef MILLRACE_CONV_DETAIL_INT8_DEPTHWISE_WEIGHTS_HPP
#define MILLRACE_CONV_DETAIL_INT8_DEPTHWISE_WEIGHTS_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/int8/blocking.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// The kernel expands each input row to one 32-bit window for each output pixel, which holds the
/// inputs under the first few horizontal taps. Later taps read a window further right. A channel's
/// weights are a list of steps, each the taps of one window.
class depthwise_int8_weights {
 public:
  struct step {
    std::uint16_t row;
    std::uint16_t window;
    std::int32_t weights;
  };

  /// With both a stride and a dilation, later taps could fall between windows.
  static bool suits(const layer_geometry& layer) noexcept {
    return layer.x.stride == 1 || layer.x.dilation == 1;
  }

  depthwise_int8_weights(const std::int16_t* oihw, const layer_geometry& layer,
                         const quant_params& input, isa set, bool has_dot, bool skip_zeros)
      : dot_product{has_dot},
        signed_windows{takes_signed(set, has_dot, false)},
        // One shuffle makes four windows from 16 input bytes.
        taps_per_window{
            std::min(vnni_granularity(has_dot), 1 + (15 - 3 * layer.x.stride) / layer.x.dilation)},
        last_window{window_of((layer.x.taps - 1) / taps_per_window * taps_per_window, layer.x)} {
    for (std::size_t channel = 0; channel < layer.groups; ++channel) {
      compensations_.push_back(zero_point_compensation(
          std::accumulate(oihw, oihw + layer.taps(), std::int64_t{0}), signed_windows, input));
      for (std::size_t y = 0; y < layer.y.taps; ++y, oihw += layer.x.taps) {
        for (std::size_t x = 0; x < layer.x.taps; x += taps_per_window) {
          window_taps taps{};
          std::copy_n(oihw + x, std::min(taps_per_window, layer.x.taps - x), taps.begin());
          for (bool wanted = !skip_zeros; wanted || taps != window_taps{}; wanted = false) {
            steps_.push_back({static_cast<std::uint16_t>(y * layer.y.dilation),
                              static_cast<std::uint16_t>(window_of(x, layer.x)),
                              split_off_window(taps)});
          }
        }
      }
      first_steps_.push_back(steps_.size());
    }
  }

  [[nodiscard]] std::size_t bytes() const noexcept { return steps_.size() * sizeof(step); }
  [[nodiscard]] const std::int32_t& compensation(std::size_t channel) const noexcept {
    return compensations_[channel];
  }

  [[nodiscard]] std::span<const step> at(std::size_t channel) const noexcept {
    return {steps_.data() + first_steps_[channel], steps_.data() + first_steps_[channel + 1]};
  }

  bool dot_product;
  bool signed_windows;
  std::size_t taps_per_window;
  std::size_t last_window;  ///< The largest `step::window`.

 private:
  using window_taps = std::array<std::int16_t, 4>;

  [[nodiscard]] std::int32_t split_off_window(window_taps& taps) const noexcept {
    if (!dot_product) return std::bit_cast<std::array<std::int32_t, 2>>(std::exchange(taps, {}))[0];
    return std::bit_cast<std::int32_t>(std::array{split_off_int8(taps[0]), split_off_int8(taps[1]),
                                                  split_off_int8(taps[2]),
                                                  split_off_int8(taps[3])});
  }

  static std::size_t window_of(std::size_t tap, const window_axis& x) noexcept {
    return tap * x.dilation / x.stride;
  }

  std::vector<step> steps_;
  std::vector<std::size_t> first_steps_{0};
  std::vector<std::int32_t> compensations_;
};

/// Splits a call into blocks that stay in L1: each is a strip of one plane, or several whole
/// planes.
struct depthwise_int8_blocking {
  /// Enough accumulators to hide a product's latency, and most images have a multiple of 7 rows.
  static constexpr std::size_t tile_rows = 7;

  depthwise_int8_blocking(const call_geometry& call, const depthwise_int8_weights& weights,
                          const target_facts& target) noexcept
      : row_windows{round_up(call.out.width + weights.last_window, target.lanes)},
        margin{call.x.before + call.x.after + 2 * sizeof(std::int32_t) * target.lanes} {
    const std::size_t fitting = target.caches.l1 / 2 / sizeof(std::int32_t);
    const std::size_t tiles = fitting / (call.out.width + call.y.stride * row_windows) / tile_rows;
    rows = std::min(call.out.height,
                    std::max({tiles, call.y.reach() / tile_rows, std::size_t{1}}) * tile_rows);
    strips = ceil_div(call.out.height, rows);
    const std::size_t input_rows = (rows - 1) * call.y.stride + call.y.reach() + 1;
    // Both pitches leave room for a last vector that overruns the data.
    sums_pitch = round_up(rows * call.out.width + target.lanes, cache_line);
    windows_pitch = input_rows * row_windows + target.lanes;
    channels = strips > 1
                   ? 1
                   : std::clamp<std::size_t>(fitting / (sums_pitch + windows_pitch), 1, row_block);
    per_image = ceil_div(call.groups, channels) * strips;
    copy_bytes = (channels - 1) * call.in.plane() + input_rows * call.in.width + 2 * margin;
  }

  /// Room for the accumulators, the windows, and a padded copy of a block that lies at either end
  /// of the input tensor.
  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return channels * (sums_pitch + windows_pitch) + ceil_div(copy_bytes, sizeof(float));
  }

  std::size_t row_windows;
  std::size_t margin;    ///< How far past either end of a strip loads may run.
  std::size_t rows = 0;  ///< Of the output, in each strip but the last.
  std::size_t strips = 0;
  std::size_t sums_pitch = 0;  ///< From one channel to the next.
  std::size_t windows_pitch = 0;
  std::size_t channels = 0;
  std::size_t per_image = 0;
  std::size_t copy_bytes = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_DEPTHWISE_WEIGHTS_HPP
