// The definitions behind conv.hpp.
#ifndef MILLRACE_CONV_CONV_IPP
#define MILLRACE_CONV_CONV_IPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iomanip>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/conv/batch_norm.hpp"
#include "millrace/conv/detail/channel_affine.hpp"
#include "millrace/conv/detail/layer.hpp"
#include "millrace/conv/detail/nhwc/depthwise_layer.hpp"
#include "millrace/conv/detail/packed_layer.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/conv/prune.hpp"
#include "millrace/core/detail/build_mode.hpp"

namespace millrace::inline v1 {

namespace detail {

MILLRACE_INLINE void fold_norm(std::span<float> weights, std::span<float> bias,
                               const batch_norm& norm) {
  const channel_affine affine{norm.scale.storage(), norm.shift.storage(), norm.mean.storage(),
                              norm.variance.storage(), norm.epsilon};
  affine.apply(weights, bias);
}

MILLRACE_INLINE void prune_together(std::span<const std::span<float>> layers, double sparsity) {
  if (!(sparsity >= 0 && sparsity <= 1)) {
    fail(errc::invalid_argument, "sparsity is the share of zeros, from 0 to 1, not ", sparsity);
  }
  const auto magnitude = [](float weight) {  // NaN has no place in an order, so it goes last.
    return std::isnan(weight) ? std::numeric_limits<float>::infinity() : std::abs(weight);
  };
  std::vector<float> magnitudes;
  for (const std::span<float> layer : layers) {
    std::transform(layer.begin(), layer.end(), std::back_inserter(magnitudes), magnitude);
  }
  const auto zeros = std::llround(sparsity * static_cast<double>(magnitudes.size()));
  if (zeros == 0) return;

  const auto last = magnitudes.begin() + (zeros - 1);
  std::nth_element(magnitudes.begin(), last, magnitudes.end());
  const float threshold = *last;
  auto ties = std::count(magnitudes.begin(), last + 1, threshold);
  for (const std::span<float> layer : layers) {
    for (float& weight : layer) {
      const float size = magnitude(weight);
      if (size < threshold || (size == threshold && ties-- > 0)) weight = 0;
    }
  }
}

MILLRACE_INLINE void window_axis::check() const {
  check_range("the kernel size", taps, 1, max_extent);
  check_range("the stride", stride, 1, max_step);
  check_range("the dilation", dilation, 1, max_step);
  check_range("the padding", before, 0, max_extent);
  check_range("the padding", after, 0, max_extent);
}

MILLRACE_INLINE std::size_t window_axis::outputs(std::size_t extent,
                                                 std::string_view dimension) const {
  if (extent > max_extent || before + extent + after > max_extent) {
    fail(errc::limit_exceeded, "the input's ", dimension, " of ", extent,
         " with its padding is past the limit of ", max_extent);
  }
  if (extent == 0) fail(errc::invalid_argument, "the input's ", dimension, " is 0");
  if (before + extent + after <= reach()) {
    fail(errc::invalid_argument, "the input's ", dimension, " is ", before + extent + after,
         " with its padding, less than the ", reach() + 1, " that the kernel spans");
  }
  return (before + extent + after - reach() - 1) / stride + 1;
}

MILLRACE_INLINE void window_axis::check_range(std::string_view what, std::size_t value,
                                              std::size_t least, std::size_t most) {
  if (value < least || value > most) {
    fail(errc::invalid_argument, what, " must be from ", least, " to ", most, ", not ",
         static_cast<std::ptrdiff_t>(value));
  }
}

MILLRACE_INLINE layer_geometry::layer_geometry(const shape4& weights, const conv_options& options)
    : groups{options.groups},
      rows{groups == 0 ? 0 : weights[0] / groups},
      channels{weights[1]},
      y{weights[2], options.stride.y, options.dilation.y, options.padding.top,
        options.padding.bottom},
      x{weights[3], options.stride.x, options.dilation.x, options.padding.left,
        options.padding.right} {
  if (element_count(weights, "the weight tensor") == 0) {
    fail(errc::invalid_argument, "the weights are empty: their shape is ", shape_text(weights));
  }
  if (groups == 0 || weights[0] % groups != 0) {
    fail(errc::invalid_argument, groups, " groups do not divide the ", weights[0],
         " output channels of the weights");
  }
  y.check();
  x.check();
}

MILLRACE_INLINE call_geometry::call_geometry(const layer_geometry& layer, const shape4& input)
    : layer_geometry{layer},
      in{input},
      out{{in.images, groups * rows, y.outputs(in.height, "height"),
           x.outputs(in.width, "width")}} {
  if (in.channels != groups * channels) {
    fail(errc::mismatch, "the input of shape ", shape_text(input), " has ", in.channels,
         " channels, but the weights take ", groups * channels);
  }
  in.check("the input");
  out.check("the output");
}

MILLRACE_INLINE std::shared_ptr<const packed_layer> pack_layer(const layer_geometry& geometry,
                                                               const float* oihw,
                                                               std::span<const float> bias,
                                                               std::optional<kernel_kind> forced,
                                                               std::size_t threads) {
  return std::make_shared<packed_layer>(geometry, oihw, bias, forced, threads);
}

MILLRACE_INLINE const layer_geometry& geometry_of(const packed_layer& layer) noexcept {
  return layer.geometry();
}

MILLRACE_INLINE conv_plan plan_of(const packed_layer& layer, const call_geometry& sizes,
                                  const input_runs& input) {
  return layer.plan(sizes, input);
}

MILLRACE_INLINE void run_layer(const packed_layer& layer, const call_geometry& sizes,
                               const conv_buffers& buffers, const activation& last_step,
                               const executor_ref& threads) {
  layer.run(sizes, buffers, last_step, threads);
}

MILLRACE_INLINE layout_costs estimate_layouts(const layer_geometry& geometry,
                                              std::span<const float> weights, double input_zeros) {
  const target_facts facts = facts_of(active_isa());
  const kernel_choice choice{geometry, weights.data(), std::nullopt};
  if (choice.is_depthwise) {  // These are bound by memory, so transposing costs as much again.
    const bool suits = nhwc_depthwise_weights::suits(geometry, facts);
    return {1, suits ? 0.8 : std::numeric_limits<double>::infinity(), 1};
  }
  const cost_model costs{geometry, choice.non_zeros, facts};
  const call_geometry sizes = typical_call(geometry, 14);
  const double dense = costs.nchw(sizes, kernel_kind::dense);
  return {std::min(1.0, costs.nchw(sizes, kernel_kind::sparse) / dense),
          costs.best_nhwc(sizes, input_zeros).cycles / dense, costs.transposing(sizes) / dense};
}

MILLRACE_INLINE std::shared_ptr<const nhwc_layer> pack_nhwc_layer(const layer_geometry& geometry,
                                                                  const float* oihw,
                                                                  std::span<const float> bias) {
  const target_facts facts = facts_of(active_isa());
  if (nhwc_depthwise_weights::suits(geometry, facts))
    return std::make_shared<const nhwc_depthwise_layer>(geometry, oihw, bias);
  return std::make_shared<const nhwc_product_layer>(geometry, oihw, bias, facts);
}

}  // namespace detail

MILLRACE_INLINE std::ostream& operator<<(std::ostream& out, const conv_plan& plan) {
  const auto percent = [](double share) {
    return detail::concat(std::fixed, std::setprecision(1), 100 * share, '%');
  };
  return out << detail::concat(
             to_string(plan.kernel), plan.precision == precision_kind::int8 ? " int8" : "",
             " kernel, ", plan.channels_last ? "channels-last, " : "",
             to_string(plan.instruction_set), plan.dot_product ? " with its dot product" : "", ": ",
             plan.input_sparsity ? percent(*plan.input_sparsity) + " of the inputs and " : "",
             percent(plan.sparsity), " of ", plan.weight_count, " weights are zero; ", plan.reason);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_CONV_IPP
