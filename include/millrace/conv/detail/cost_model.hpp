// Estimates of each microkernel's time. Nothing is timed, so a choice is the same on every run.
#ifndef MILLRACE_CONV_DETAIL_COST_MODEL_HPP
#define MILLRACE_CONV_DETAIL_COST_MODEL_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/nhwc/panels.hpp"
#include "millrace/conv/detail/nhwc/winograd.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

struct kernel_cost {
  kernel_kind kernel;
  double cycles;
};

/// One image with `side` by `side` outputs, for choices that are made before any input is known.
inline call_geometry typical_call(const layer_geometry& layer, std::size_t side) {
  return {
      layer,
      image_batch{{1, layer.groups * layer.channels, side * layer.y.stride, side * layer.x.stride}},
      image_batch{{1, layer.groups * layer.rows, side, side}}};
}

/// Counts cycles on a typical core: two FMAs and two vector loads per cycle, and an FMA latency of
/// four. Some cores issue only one 64-byte load per cycle.
class cost_model {
 public:
  cost_model(const layer_geometry& layer, std::size_t non_zeros, const target_facts& target)
      : target_{target},
        slow_loads_{target.is_wide() && !target.line_loads_keep_up},
        outgrows_l2_{layer.weights() * sizeof(float) > target.caches.l2},
        rows_{layer.rows},
        columns_{static_cast<double>(layer.columns())},
        density_{static_cast<double>(non_zeros) / static_cast<double>(layer.weights())},
        dense_tile_{dense_tile(target)},
        sparse_tile_{sparse_tile(target)},
        dense_blocks_{static_cast<double>(blocking{layer, dense_tile_, target, 1}.blocks.size())},
        sparse_blocks_{
            static_cast<double>(blocking{layer, sparse_tile_, target, 1}.blocks.size())} {}

  /// The sparse kernel's time over the dense kernel's, for NCHW tiles that are `vectors` wide.
  /// Packing is the same for both, and is left out.
  [[nodiscard]] double sparse_over_dense(std::size_t vectors) const noexcept {
    return sparse_cycles(vectors) / dense_cycles(vectors);
  }

  /// The width of a call's NCHW tiles.
  [[nodiscard]] std::size_t tile_vectors(const call_geometry& call) const noexcept {
    return std::min(ceil_div(pixels_of(call), target_.lanes), sparse_tile_.tile_vectors);
  }

  /// `nchw`, `nhwc_dense` and `best_nhwc` estimate the cycles of a whole call.
  [[nodiscard]] double nchw(const call_geometry& call, kernel_kind kernel) const noexcept {
    const std::size_t vectors = tile_vectors(call);
    const double each =
        kernel == kernel_kind::sparse ? sparse_cycles(vectors) : dense_cycles(vectors);
    return (each + columns_ * cycles_per_packed_vector) *
           number(call.groups * ceil_div(pixels_of(call), target_.lanes));
  }

  [[nodiscard]] double nhwc_dense(const call_geometry& call) const noexcept {
    return std::max(number(call.groups * pixels_of(call)) * columns_ * column_cycles(rows_),
                    fetching(call.weights()));
  }

  [[nodiscard]] kernel_cost best_nhwc(const call_geometry& call,
                                      double input_zeros) const noexcept {
    kernel_cost best{kernel_kind::dense, nhwc_dense(call)};
    const auto consider = [&](kernel_kind kernel, double cycles) {
      if (cycles < best.cycles) best = {kernel, cycles};
    };
    if (suits_sparse_input(call, target_))
      consider(kernel_kind::sparse_input, sparse_input(call, input_zeros));
    if (winograd::suits(call, target_)) consider(kernel_kind::winograd, by_winograd(call));
    return best;
  }

  /// The cycles to transpose the input to NHWC, and the output back.
  [[nodiscard]] double transposing(const call_geometry& call) const noexcept {
    return number(call.in.size() + call.out.size()) * cycles_per_transposed_value;
  }

 private:
  static constexpr double fma_latency = 4;
  static constexpr double cycles_per_packed_vector = 2;
  static constexpr double cycles_per_transposed_value = 0.8;
  // Per vector of a tile's input or output channels: the arithmetic, and the L2 traffic.
  static constexpr double cycles_per_winograd_transform = 250;
  // Per pixel and mask: building the mask, a mispredicted loop exit, and spilling sums to L2.
  static constexpr double cycles_per_mask = 24;
  // Channels-last kernels prefetch their weights, which come at this rate from beyond L2.
  static constexpr double cycles_per_prefetched_weight = 0.7;
  // The share of steps whose loads matched rows have in common, beyond what chance would give.
  static constexpr double matching_gain = 0.1;
  // Per row and block: loop overhead, and moving the partial sums to L2 and back.
  static constexpr double cycles_per_visit = 4;
  static constexpr double cycles_per_waiting_vector = 1.5;
  // The memory bandwidth beyond L2. It limits only the dense kernel on a few pixels.
  static constexpr double cycles_per_distant_weight = 1;

  static double number(std::size_t count) noexcept { return static_cast<double>(count); }

  static std::size_t pixels_of(const call_geometry& call) noexcept {
    return std::max<std::size_t>(call.out.images, 1) * call.out.plane();
  }

  [[nodiscard]] double fetching(std::size_t weights) const noexcept {
    return weights * sizeof(float) > target_.caches.l2
               ? number(weights) * cycles_per_prefetched_weight
               : 0;
  }

  /// The cycles to multiply one input value by a row of NHWC weights with `outputs` channels.
  [[nodiscard]] double column_cycles(std::size_t outputs) const noexcept {
    return number(ceil_div(outputs, target_.lanes)) / 2;
  }

  [[nodiscard]] double sparse_input(const call_geometry& call, double zeros) const noexcept {
    const std::size_t strip = strip_vectors * target_.lanes;
    const double each_strip =
        columns_ * (1 - zeros) *
            step_cycles(strip_vectors, strip_vectors + 1, sparse_efficiency()) +
        number(call.taps() * ceil_div(call.channels, mask_channels)) * cycles_per_mask;
    const std::size_t strips = rows_ / strip;
    const double each_pixel = number(strips) * each_strip + columns_ * column_cycles(rows_ % strip);
    return std::max(number(pixels_of(call)) * each_pixel, fetching(call.weights()));
  }

  [[nodiscard]] double by_winograd(const call_geometry& call) const noexcept {
    const std::size_t tiles = std::max<std::size_t>(winograd_tiles{call.out}.size(), 1);
    const std::size_t depth = winograd::products * call.channels;
    const std::size_t vectors =
        ceil_div(call.channels, target_.lanes) + ceil_div(rows_, target_.lanes);
    return std::max(number(tiles * depth) * column_cycles(rows_), fetching(depth * rows_)) +
           number(tiles * vectors) * cycles_per_winograd_transform;
  }

  // A loop in which each load feeds a single FMA reaches about this share of its limit.
  [[nodiscard]] double sparse_efficiency() const noexcept { return slow_loads_ ? 0.8 : 0.85; }

  [[nodiscard]] double step_cycles(std::size_t fmas, std::size_t loads,
                                   double efficiency = 1) const noexcept {
    const std::size_t slots = std::max(fmas, slow_loads_ ? 2 * loads : loads);
    return std::max(fma_latency, static_cast<double>(slots) / 2 / efficiency);
  }

  static double visit_cycles(std::size_t vectors) noexcept {
    return cycles_per_visit + cycles_per_waiting_vector * static_cast<double>(vectors);
  }

  // `dense_cycles` and `sparse_cycles` are per vector of pixels.
  [[nodiscard]] double dense_cycles(std::size_t vectors) const noexcept {
    const std::size_t width = std::min(vectors, dense_tile_.vectors);
    const auto tile_cycles = [&](std::size_t rows, std::size_t at_once) {
      // One vector goes two columns at a time.
      const std::size_t columns = width == 1 ? 2 : 1;
      return static_cast<double>(ceil_div(rows, at_once)) / static_cast<double>(columns) *
             step_cycles(columns * at_once * width, columns * (at_once + width));
    };
    const std::size_t paired = rows_in_pairs(rows_, dense_tile_);
    const double column =
        std::max(tile_cycles(rows_ - paired, dense_tile_.rows) + tile_cycles(paired, 2),
                 outgrows_l2_ ? static_cast<double>(rows_) * cycles_per_distant_weight : 0);
    const double visits = static_cast<double>(rows_) * dense_blocks_;
    return (columns_ * column + visits * visit_cycles(width)) / static_cast<double>(width);
  }

  [[nodiscard]] double sparse_cycles(std::size_t vectors) const noexcept {
    const std::size_t width = std::min(vectors, sparse_tile_.vectors);
    const double steps =
        static_cast<double>(ceil_div(rows_, sparse_tile_.rows)) * columns_ * density_;
    const std::size_t fmas = sparse_tile_.rows * width;
    const std::size_t broadcasts = slow_loads_ ? 0 : sparse_tile_.rows;
    const double shared = sparse_tile_.matches_rows ? std::min(density_ + matching_gain, 1.0) : 0;
    const double step = shared * step_cycles(fmas, width + broadcasts, sparse_efficiency()) +
                        (1 - shared) * step_cycles(fmas, fmas + broadcasts, sparse_efficiency());
    const double visits = static_cast<double>(rows_) * sparse_blocks_;
    return (steps * step + visits * visit_cycles(width)) / static_cast<double>(width);
  }

  target_facts target_;
  bool slow_loads_;
  bool outgrows_l2_;
  std::size_t rows_;
  double columns_;
  double density_;
  register_tile dense_tile_;
  register_tile sparse_tile_;
  double dense_blocks_;
  double sparse_blocks_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_COST_MODEL_HPP
