// Estimates of the int8 kernels' times. Nothing is timed, so a choice is the same on every run.
#ifndef MILLRACE_CONV_DETAIL_INT8_COST_MODEL_HPP
#define MILLRACE_CONV_DETAIL_INT8_COST_MODEL_HPP

#include <algorithm>
#include <cstddef>
#include <limits>

#include "millrace/conv/detail/int8/blocking.hpp"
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

/// The sparse-input kernel's time over the channels-last dense kernel's.
inline double int8_sparse_input_over_dense(const call_geometry& call, double input_zeros,
                                           const target_facts& target) noexcept {
  // All are in the dense kernel's steps, of four inputs by a strip. AMD's cores shuffle on four
  // units, and others on one or two.
  const double step = target.line_loads_keep_up ? 2 : 4;
  const double listing_a_vector = target.is_wide() && compresses_bytes() ? 0.4 : 1.3;
  constexpr double visiting_a_list = 11;
  constexpr double copying_a_k_group = 5;
  const auto number = [](std::size_t count) { return static_cast<double>(count); };
  const double pixels = number(std::max<std::size_t>(call.out.images * call.out.plane(), 1));
  const double k_groups = number(call.columns() / 4);
  const double strips = number(call.rows / (int8_strip_panels * 4 * target.lanes));
  const auto share_inside = [&](const window_axis& axis, std::size_t extent) {
    return number(extent * axis.taps) /
           number(std::max<std::size_t>(extent * axis.taps + axis.before + axis.after, 1));
  };
  const double non_zeros = (1 - input_zeros) * share_inside(call.y, call.in.height) *
                           share_inside(call.x, call.in.width);
  return non_zeros * step + copying_a_k_group / pixels +
         visiting_a_list * number(call.taps() * lists_per_pixel(call)) / k_groups +
         listing_a_vector * number(call.in.size() / target.lanes) / (pixels * k_groups * strips);
}

/// Bytes are transposed one by one, so a layer cannot keep a layout of its own. There is no
/// channels-last depthwise kernel, and weights with zero points are multiplied as int16 there.
inline layout_costs int8_layout_costs(const kernel_choice& choice, bool has_zero_points) {
  constexpr double never = std::numeric_limits<double>::infinity();
  constexpr double cycles_per_requantized_vector = 16;
  if (choice.is_depthwise) return {1, never, never};
  const layer_geometry& layer = choice.geometry;
  const bool dot_product = uses_dot_product(choice.set);
  const auto number = [](std::size_t count) { return static_cast<double>(count); };
  const target_facts target = facts_of(choice.set);
  const std::size_t lanes = target.lanes;
  // The dense NCHW kernel spends this much more on im2col, and on idle lanes in small maps.
  const double nchw_overhead = target.is_wide() && dot_product ? 1.2 : 1.05;
  // Cycles for one pixel of one group.
  const auto cycles = [&](double vectors, bool dot, double byte_vectors, double overhead) {
    return overhead * vectors * number(layer.columns()) / (dot ? 8 : 3) +
           byte_vectors * cycles_per_requantized_vector;
  };
  const double vectors = number(layer.rows) / number(lanes);
  // A panel of one vector waits for its loads, and takes as long as one of two.
  const double padded_vectors = number(std::max<std::size_t>(ceil_div(layer.rows, lanes), 2));
  // A layer that takes the sparse kernel needs about this share of that kernel's cautious estimate.
  constexpr double caution = 0.75;
  const double sparse = int8_sparse_over_dense(layer, choice.non_zeros, dot_product);
  return {sparse < 1 ? caution * sparse : 1,
          cycles(padded_vectors, dot_product && !has_zero_points,
                 number(ceil_div(layer.rows, 4 * lanes)), 1) /
              cycles(vectors, dot_product, vectors / 4, nchw_overhead),
          never};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_COST_MODEL_HPP
