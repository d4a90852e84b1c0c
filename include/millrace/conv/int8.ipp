// The definitions behind the int8 precision of conv.hpp.
#ifndef MILLRACE_CONV_INT8_IPP
#define MILLRACE_CONV_INT8_IPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "millrace/conv/detail/int8/cost_model.hpp"
#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/conv/detail/int8/matmul.hpp"
#include "millrace/conv/detail/int8/nhwc/depthwise_layer.hpp"
#include "millrace/conv/detail/int8/nhwc/layer.hpp"
#include "millrace/conv/detail/int8/nhwc/product_layer.hpp"
#include "millrace/conv/detail/int8/quantized_layer.hpp"
#include "millrace/conv/precision.hpp"
#include "millrace/core/detail/build_mode.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE quantization quantization::covering(float low, float high) {
  if (!(low <= high && std::isfinite(low) && std::isfinite(high))) {
    detail::fail(errc::invalid_argument, "8 bits cannot cover the range from ", low, " to ", high);
  }
  const double below = std::max(-low, 0.0F);
  const double scale = (below + std::max(high, 0.0F)) / 255;
  if (scale < std::numeric_limits<float>::min()) return {};
  return {static_cast<float>(scale), static_cast<std::int32_t>(std::lround(below / scale))};
}

namespace detail {

MILLRACE_INLINE integer_weights quantize_weights(std::span<const float> weights, std::size_t rows) {
  integer_weights result{std::vector<std::int16_t>(weights.size()), {}};
  const std::size_t columns = weights.size() / rows;
  std::int16_t* next = result.values.data();
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span<const float> values = weights.subspan(row * columns, columns);
    float largest = 0;
    for (const float weight : values) {
      if (!std::isfinite(weight))
        fail(errc::invalid_argument, "output channel ", row, " has a weight of ", weight,
             ", which 8 bits cannot hold");
      largest = std::max(largest, std::abs(weight));
    }
    const float scale =
        result.scales.emplace_back(std::max(largest / 127, std::numeric_limits<float>::min()));
    for (const float weight : values)
      *next++ = static_cast<std::int16_t>(std::rint(weight / scale));
  }
  return result;
}

MILLRACE_INLINE integer_weights weights_with_scales(std::span<const std::int8_t> weights,
                                                    std::size_t rows,
                                                    std::span<const float> scales) {
  if (scales.size() != 1 && scales.size() != rows) {
    fail(errc::mismatch, "int8 weights take one of weight_scales, or one for each of their ", rows,
         " output channels, not ", scales.size());
  }
  integer_weights result{{weights.begin(), weights.end()}, {scales.begin(), scales.end()}};
  for (const float scale : scales) require_scale(scale, "the weights");
  result.scales.resize(rows, scales[0]);
  return result;
}

MILLRACE_ON_USE
MILLRACE_INLINE std::shared_ptr<const quantized_layer<>> pack_layer(
    const layer_geometry& geometry, const integer_weights& weights, std::span<const float> bias,
    const quant_params& input, std::optional<kernel_kind> forced, std::size_t threads) {
  return std::make_shared<quantized_layer<>>(geometry, weights, bias, input, forced, threads);
}

MILLRACE_INLINE const layer_geometry& geometry_of(const quantized_layer<>& layer) noexcept {
  return layer.geometry();
}

MILLRACE_ON_USE
MILLRACE_INLINE conv_plan plan_of(const quantized_layer<>& layer, const call_geometry& sizes) {
  return layer.plan(sizes);
}

MILLRACE_ON_USE
MILLRACE_INLINE void run_layer(const quantized_layer<>& layer, const call_geometry& sizes,
                               const int8_buffers& buffers, const activation& last_step,
                               const requantization& requant, const executor_ref& threads) {
  layer.run(sizes, buffers, last_step, requant, threads);
}

MILLRACE_INLINE layout_costs estimate_int8_layouts(const layer_geometry& geometry,
                                                   const integer_weights& weights) {
  return int8_layout_costs({geometry, weights.values.data(), std::nullopt},
                           zero_k_group_share(geometry, weights.values), !fit_int8(weights.values));
}

MILLRACE_INLINE double estimate_int8_cycles(const call_geometry& call, const int8_zeros& zeros,
                                            isa set) {
  const bool dot_product = std::ranges::count(supported_isas(), set) != 0
                               ? uses_dot_product(set)
                               : set == isa::avx512 || set == isa::neon;
  return int8_cost_model{call, facts_of(set), dot_product}.best(zeros).cycles;
}

MILLRACE_ON_USE
MILLRACE_INLINE std::shared_ptr<const network_layer> pack_nhwc_layer(const layer_geometry& geometry,
                                                                     const integer_weights& weights,
                                                                     std::span<const float> bias,
                                                                     const quant_params& input) {
  if (has_depthwise_shape(geometry))
    return std::make_shared<const nhwc_int8_depthwise_layer<>>(geometry, weights, bias, input);
  return std::make_shared<const nhwc_int8_product_layer<>>(geometry, weights, bias, input);
}

MILLRACE_ON_USE
MILLRACE_INLINE void run_matmul(const int8_matmul& product, std::size_t count,
                                function_ref<matmul_operands(std::size_t)> operands_of,
                                void* output, const executor_ref& threads) {
  int8_matmul_runner<>{product}.run(count, operands_of, output, threads);
}

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_INT8_IPP
