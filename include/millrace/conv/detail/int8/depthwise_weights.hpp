// The weights of an int8 depthwise layer, and where its kernel keeps the rows that it works on.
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
#include "millrace/conv/detail/int8/cuts.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// For each channel, its taps a cell at a time. The kernel works on rows that have a cell for each
/// output, which holds the pixels under the first few taps. Later taps use the cells further on.
class depthwise_bytes {
 public:
  struct step {
    std::uint16_t row;
    std::uint16_t cell;
    std::int32_t weights;
  };

  /// With both a stride and a dilation, later taps could fall between cells.
  static bool suits(const layer_geometry& layer) noexcept {
    return layer.x.stride == 1 || layer.x.dilation == 1;
  }

  depthwise_bytes(const std::int16_t* oihw, const layer_geometry& layer, const quant_params& input,
                  isa set, bool has_dot, bool skip_zeros)
      : dot_product{has_dot},
        signed_cells{takes_signed(set, has_dot, false)},
        // Four cells are made from 16 bytes.
        taps_in_a_cell{
            std::min(dense_depth(has_dot), 1 + (15 - 3 * layer.x.stride) / layer.x.dilation)},
        last_cell{cell_of((layer.x.taps - 1) / taps_in_a_cell * taps_in_a_cell, layer.x)} {
    for (std::size_t channel = 0; channel < layer.groups; ++channel) {
      starts_.push_back(start_of(std::accumulate(oihw, oihw + layer.taps(), std::int64_t{0}),
                                 signed_cells, input));
      for (std::size_t y = 0; y < layer.y.taps; ++y, oihw += layer.x.taps) {
        for (std::size_t x = 0; x < layer.x.taps; x += taps_in_a_cell) {
          cell_taps taps{};
          std::copy_n(oihw + x, std::min(taps_in_a_cell, layer.x.taps - x), taps.begin());
          for (bool wanted = !skip_zeros; wanted || taps != cell_taps{}; wanted = false) {
            steps_.push_back({static_cast<std::uint16_t>(y * layer.y.dilation),
                              static_cast<std::uint16_t>(cell_of(x, layer.x)), take_cell(taps)});
          }
        }
      }
      firsts_.push_back(steps_.size());
    }
  }

  [[nodiscard]] std::size_t bytes() const noexcept { return steps_.size() * sizeof(step); }
  [[nodiscard]] const std::int32_t& start(std::size_t channel) const noexcept {
    return starts_[channel];
  }

  [[nodiscard]] std::span<const step> at(std::size_t channel) const noexcept {
    return {steps_.data() + firsts_[channel], steps_.data() + firsts_[channel + 1]};
  }

  bool dot_product;
  bool signed_cells;
  std::size_t taps_in_a_cell;
  std::size_t last_cell;  ///< The furthest of any step.

 private:
  using cell_taps = std::array<std::int16_t, 4>;

  [[nodiscard]] std::int32_t take_cell(cell_taps& taps) const noexcept {
    if (!dot_product) return std::bit_cast<std::array<std::int32_t, 2>>(std::exchange(taps, {}))[0];
    return std::bit_cast<std::int32_t>(
        std::array{take_byte(taps[0]), take_byte(taps[1]), take_byte(taps[2]), take_byte(taps[3])});
  }

  static std::size_t cell_of(std::size_t tap, const window_axis& x) noexcept {
    return tap * x.dilation / x.stride;
  }

  std::vector<step> steps_;
  std::vector<std::size_t> firsts_{0};
  std::vector<std::int32_t> starts_;
};

/// A call in turns that stay in L1: each is a strip of one plane, or several whole planes.
struct depthwise_turns {
  /// Enough sums to hide a product's latency, and most images have a multiple of 7 rows.
  static constexpr std::size_t tile_rows = 7;

  depthwise_turns(const call_geometry& call, const depthwise_bytes& weights,
                  const target_facts& target) noexcept
      : row_cells{round_up(call.out.width + weights.last_cell, target.lanes)},
        margin{call.x.before + call.x.after + 2 * sizeof(std::int32_t) * target.lanes} {
    const std::size_t fitting = target.caches.l1 / 2 / sizeof(std::int32_t);
    const std::size_t tiles = fitting / (call.out.width + call.y.stride * row_cells) / tile_rows;
    rows = std::min(call.out.height,
                    std::max({tiles, call.y.reach() / tile_rows, std::size_t{1}}) * tile_rows);
    strips = ceil_div(call.out.height, rows);
    const std::size_t input_rows = (rows - 1) * call.y.stride + call.y.reach() + 1;
    // The last vectors of both run on.
    sums_pitch = round_up(rows * call.out.width + target.lanes, cache_line);
    cells_pitch = input_rows * row_cells + target.lanes;
    channels = strips > 1 ? 1
                          : std::clamp<std::size_t>(fitting / (sums_pitch + cells_pitch), 1,
                                                    rows_in_a_turn);
    in_an_image = ceil_div(call.groups, channels) * strips;
    copy_bytes = (channels - 1) * call.in.plane() + input_rows * call.in.width + 2 * margin;
  }

  /// The sums, the cells, and a copy for a turn that lies at an end of the input.
  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return channels * (sums_pitch + cells_pitch) + ceil_div(copy_bytes, sizeof(float));
  }

  std::size_t row_cells;
  std::size_t margin;    ///< How far past either end of a strip loads may run.
  std::size_t rows = 0;  ///< Of the output, in each strip but the last.
  std::size_t strips = 0;
  std::size_t sums_pitch = 0;  ///< From one channel to the next.
  std::size_t cells_pitch = 0;
  std::size_t channels = 0;
  std::size_t in_an_image = 0;
  std::size_t copy_bytes = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_DEPTHWISE_WEIGHTS_HPP
