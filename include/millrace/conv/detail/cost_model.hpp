// Estimates of each microkernel's time. Nothing is timed, so a choice is the same on every run.
#ifndef MILLRACE_CONV_DETAIL_COST_MODEL_HPP
#define MILLRACE_CONV_DETAIL_COST_MODEL_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// Counts cycles on a core that starts two FMAs and two vector loads a cycle, and takes four cycles
/// over an FMA, as most do. Some start only one load of a whole cache line. Packing is the same for
/// both kernels, and is left out.
class cost_model {
 public:
  cost_model(const layer_geometry& layer, std::size_t non_zeros, const target_facts& target)
      : slow_loads_{target.is_wide() && !target.line_loads_keep_up},
        outgrows_l2_{layer.weights() * sizeof(float) > target.caches.l2},
        rows_{layer.rows},
        columns_{static_cast<double>(layer.columns())},
        density_{static_cast<double>(non_zeros) / static_cast<double>(layer.weights())},
        dense_tile_{dense_tile(target)},
        sparse_tile_{sparse_tile(target)},
        dense_blocks_{static_cast<double>(blocking{layer, dense_tile_, target, 1}.blocks.size())},
        sparse_blocks_{
            static_cast<double>(blocking{layer, sparse_tile_, target, 1}.blocks.size())} {}

  /// The sparse kernel's time over the dense kernel's, for tiles that are `vectors` wide.
  [[nodiscard]] double sparse_over_dense(std::size_t vectors) const noexcept {
    return sparse_cycles(vectors) / dense_cycles(vectors);
  }

 private:
  static constexpr double fma_latency = 4;
  // The share of steps whose loads matched rows have in common, beyond what chance would give.
  static constexpr double matching_gain = 0.1;
  // For each row and block: a loop's start and end, and the way of its sums to L2 and back.
  static constexpr double cycles_per_visit = 4;
  static constexpr double cycles_per_waiting_vector = 1.5;
  // Weights arrive no faster from beyond L2. Only the dense kernel on a few pixels outruns them.
  static constexpr double cycles_per_distant_weight = 1;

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

  // Both are for one vector of pixels.
  [[nodiscard]] double dense_cycles(std::size_t vectors) const noexcept {
    const std::size_t width = std::min(vectors, dense_tile_.vectors);
    const auto column_cycles = [&](std::size_t rows, std::size_t at_once) {
      // One vector goes two columns at a time.
      const std::size_t columns = width == 1 ? 2 : 1;
      return static_cast<double>(ceil_div(rows, at_once)) / static_cast<double>(columns) *
             step_cycles(columns * at_once * width, columns * (at_once + width));
    };
    const std::size_t paired = rows_in_pairs(rows_, dense_tile_);
    const double column =
        std::max(column_cycles(rows_ - paired, dense_tile_.rows) + column_cycles(paired, 2),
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
