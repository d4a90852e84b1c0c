// Estimates of the int8 kernels' times. Nothing is timed, so a choice is the same on every run.
#ifndef MILLRACE_CONV_DETAIL_INT8_COST_MODEL_HPP
#define MILLRACE_CONV_DETAIL_INT8_COST_MODEL_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/conv/detail/cost_model.hpp"
#include "millrace/conv/detail/int8/blocking.hpp"
#include "millrace/conv/detail/int8/nhwc/block_sparse_weights.hpp"
#include "millrace/conv/detail/int8/nhwc/layer.hpp"
#include "millrace/conv/detail/int8/nhwc/non_zero_lists.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/nhwc/layer.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/os/machine.hpp"

namespace millrace::inline v1::detail {

/// The sparse kernel's time over the dense kernel's. Beside its products, a sparse step has two
/// interleavings for each and shares no loads, which weighs more where products are fast. A row's
/// last step is half empty on average.
inline double int8_sparse_over_dense(const layer_geometry& layer, std::size_t non_zeros,
                                     bool dot_product) noexcept {
  const double with_dot_product = halves_wide_vectors() ? 2.5 : 4;
  return (dot_product ? with_dot_product : 1.6) *
         static_cast<double>(non_zeros + 2 * layer.groups * layer.rows) /
         static_cast<double>(layer.weights());
}

/// Counts the cycles of a channels-last int8 call, on the core that `cost_model` assumes.
class int8_cost_model {
 public:
  int8_cost_model(const call_geometry& call, const target_facts& target, bool dot_product) noexcept
      : call_{call},
        target_{target},
        dot_product_{dot_product},
        k_groups_{ceil_div(call.columns(), vnni_granularity(dot_product))},
        pixels_{std::max<std::size_t>(call.out.images, 1) * call.out.plane()},
        product_{dot_product ? 0.5 : 0.67} {
    if (target.is_wide() && halves_wide_vectors()) product_ *= 2;
  }

  [[nodiscard]] kernel_cost best(const int8_zeros& zeros) const noexcept {
    if (has_depthwise_shape(call_)) return {kernel_kind::dense, depthwise()};
    kernel_cost best{kernel_kind::dense, dense()};
    const auto consider = [&](kernel_kind kernel, double cycles) {
      if (cycles < best.cycles) best = {kernel, cycles};
    };
    if (zeros.inputs > 0 && suits_sparse_input(call_, dot_product_, target_))
      consider(kernel_kind::sparse_input, sparse_input(zeros.inputs));
    if (suits_block_sparse(call_, zeros.k_groups))
      consider(kernel_kind::block_sparse, block_sparse(zeros.k_groups));
    return best;
  }

  [[nodiscard]] double dense() const noexcept {
    // A panel of one vector waits for its loads, and takes as long as one of two.
    const std::size_t vectors = std::max<std::size_t>(ceil_div(call_.rows, target_.lanes), 2);
    return std::max(number(call_.groups * pixels_ * vectors * k_groups_) * product_ / 0.95,
                    fetching(1)) +
           around_products();
  }

 private:
  // Per vector of bytes: scaling its sums, adding any residual, and requantising.
  static constexpr double cycles_per_output_vector = 16;
  // Per run of a window that im2col copies, and per vector of it.
  static constexpr double cycles_per_copy = 1.5;
  // Weights come at this rate from beyond L2.
  static constexpr double cycles_per_distant_byte = 0.12;

  static double number(std::size_t count) noexcept { return static_cast<double>(count); }

  [[nodiscard]] double fetching(double share) const noexcept {
    return number(call_.groups * call_.rows * k_groups_ * sizeof(std::int32_t)) * share *
           cycles_per_distant_byte;
  }

  /// What every kernel spends on im2col and on its epilogue.
  [[nodiscard]] double around_products() const noexcept {
    const std::size_t copies =
        has_k_groups(call_, dot_product_) ? 0 : call_.y.taps + ceil_div(k_groups_, target_.lanes);
    return number(call_.groups * pixels_) *
           (number(ceil_div(call_.rows, 4 * target_.lanes)) * cycles_per_output_vector +
            number(copies) * cycles_per_copy);
  }

  [[nodiscard]] double depthwise() const noexcept {
    // Mostly loading and interleaving. Wide loads cross more cache lines.
    const double cycles_per_k_group = dot_product_ && target_.is_wide() ? 9.5 : 6.3;
    const double each_vector = number(k_groups_) * cycles_per_k_group + cycles_per_output_vector;
    return number(pixels_) *
           (number(ceil_div(call_.groups, 4 * target_.lanes)) * each_vector + number(call_.taps()));
  }

  [[nodiscard]] double sparse_input(double zeros) const noexcept {
    // All are in the dense kernel's steps, of four inputs by a strip. AMD's cores shuffle on four
    // units, and others on one or two.
    const double step = target_.line_loads_keep_up ? 2 : 4;
    const double listing_a_vector = target_.is_wide() && compresses_bytes() ? 0.4 : 1.3;
    constexpr double visiting_a_list = 11;
    constexpr double copying_a_k_group = 5;
    const auto share_inside = [](const window_axis& axis, std::size_t extent) {
      return number(extent * axis.taps) /
             number(std::max<std::size_t>(extent * axis.taps + axis.before + axis.after, 1));
    };
    const double non_zeros = (1 - zeros) * share_inside(call_.y, call_.in.height) *
                             share_inside(call_.x, call_.in.width);
    const double each_strip =
        number(k_groups_) * (number(pixels_) * non_zeros * step + copying_a_k_group) +
        number(pixels_ * call_.taps() * lists_per_pixel(call_)) * visiting_a_list;
    const std::size_t vectors = int8_strip_panels * 4;
    const double steps = number(call_.rows / (vectors * target_.lanes)) * each_strip +
                         number(call_.in.size() / target_.lanes) * listing_a_vector;
    return std::max(steps * number(vectors) * product_ / 0.95, fetching(1)) + around_products();
  }

  [[nodiscard]] double block_sparse(double zeros) const noexcept {
    constexpr double cycles_per_transposed_vector = 3;
    // Per quad, tile and slice: entering and leaving the loops, and storing the sums.
    constexpr double cycles_per_visit = 55;
    constexpr double cycles_per_load = 0.67;
    const block_sparse_blocking blocks{k_groups_, target_, dot_product_};
    const std::size_t vectors = ceil_div(pixels_, target_.lanes);
    const std::size_t tiles = ceil_div(pixels_, blocks.tile_pixels);
    const double width = number(vectors) / number(std::max<std::size_t>(tiles, 1));
    // The chance that a step has 1, 2, 3 or 4 rows. One with few is bound by its loads.
    const double kept = 1 - zeros;
    const std::array chances{4 * kept * zeros * zeros * zeros, 6 * kept * kept * zeros * zeros,
                             4 * kept * kept * kept * zeros, kept * kept * kept * kept};
    double step = 0;
    for (std::size_t rows = 1; rows <= quad_rows; ++rows) {
      step += chances[rows - 1] *
              std::max(number(rows) * width * product_, (width + number(rows)) * cycles_per_load);
    }
    const double each_quad =
        number(k_groups_) * step + number(blocks.slices.parts) * cycles_per_visit;
    return std::max(number(tiles * ceil_div(call_.rows, quad_rows)) * each_quad, fetching(kept)) +
           number(vectors * (k_groups_ + ceil_div(call_.rows, quad_rows))) *
               cycles_per_transposed_vector +
           around_products();
  }

  const call_geometry& call_;
  target_facts target_;
  bool dot_product_;
  std::size_t k_groups_;
  std::size_t pixels_;
  double product_;  ///< The cycles to multiply a vector of K groups.
};

/// Weights with zero points are multiplied as int16 by the channels-last kernels.
inline layout_costs int8_layout_costs(const kernel_choice& choice, double zero_k_groups,
                                      bool has_zero_points) {
  const call_geometry call = typical_call(choice.geometry, 14);
  const bool dot_product = uses_dot_product(choice.set);
  const target_facts target = facts_of(choice.set);
  if (has_depthwise_shape(call)) {  // NCHW fills its lanes with any number of channels.
    const auto lanes = static_cast<double>(round_up(call.groups, 4 * target.lanes));
    return {1, 0.7 * lanes / static_cast<double>(call.groups), 1};
  }
  // The dense NCHW kernel leaves no lanes idle for want of output channels. It spends this much
  // more on im2col, and on idle lanes in small maps.
  const double nchw_overhead = target.is_wide() && dot_product ? 1.2 : 1.05;
  const double busy_lanes =
      static_cast<double>(call.rows) /
      static_cast<double>(std::max(round_up(call.rows, target.lanes), 2 * target.lanes));
  const double nchw =
      int8_cost_model{call, target, dot_product}.dense() * busy_lanes * nchw_overhead;
  const int8_cost_model nhwc{call, target, dot_product && !has_zero_points};
  constexpr double cycles_per_transposed_byte = 0.2;
  // A layer that takes the sparse kernel needs about this share of that kernel's cautious estimate.
  constexpr double caution = 0.75;
  const double sparse = int8_sparse_over_dense(call, choice.non_zeros, dot_product);
  return {
      sparse < 1 ? caution * sparse : 1, nhwc.best({.k_groups = zero_k_groups}).cycles / nchw,
      static_cast<double>(call.in.size() + call.out.size()) * cycles_per_transposed_byte / nchw};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_COST_MODEL_HPP
