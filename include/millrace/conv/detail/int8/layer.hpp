// The interface to int8 convolution and MatMul. It includes no weight packing or kernel.
#ifndef MILLRACE_CONV_DETAIL_INT8_LAYER_HPP
#define MILLRACE_CONV_DETAIL_INT8_LAYER_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "millrace/conv/detail/int8/call.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

/// OIHW, with a scale for each output channel. Values are 8-bit weights less their zero point, so a
/// channel's lie within 255 of each other and of 0.
struct integer_weights {
  std::vector<std::int16_t> values;
  std::vector<float> scales;
};

/// Symmetric per-channel quantisation: each row's largest magnitude becomes 127. Zeros stay zero.
integer_weights quantize_weights(std::span<const float> weights, std::size_t rows);

/// Wraps weights that are quantised already. Checks `scales`, which has one value or one for each
/// row.
integer_weights weights_with_scales(std::span<const std::int8_t> weights, std::size_t rows,
                                    std::span<const float> scales);

template <class... OnUse>
class quantized_layer;

MILLRACE_ON_USE
std::shared_ptr<const quantized_layer<>> pack_layer(
    const layer_geometry& geometry, const integer_weights& weights, std::span<const float> bias,
    const quant_params& input, std::optional<kernel_kind> forced, std::size_t threads);

const layer_geometry& geometry_of(const quantized_layer<>& layer) noexcept;

MILLRACE_ON_USE
conv_plan plan_of(const quantized_layer<>& layer, const call_geometry& sizes);

MILLRACE_ON_USE
void run_layer(const quantized_layer<>& layer, const call_geometry& sizes,
               const int8_buffers& buffers, const activation& last_step,
               const requantization& requant, const executor_ref& threads);

/// ONNX's QLinearMatMul. The left matrix has any strides, and the right one is contiguous.
struct int8_matmul {
  /// A longer sum could overflow int32.
  static constexpr std::size_t max_depth = INT32_MAX / (255 * 255);

  std::size_t rows;
  std::size_t depth;
  std::size_t columns;
  std::ptrdiff_t left_row_step;
  std::ptrdiff_t left_step;
  quant_params left;
  quant_params right;
  std::optional<quant_params> result;  ///< Empty if the result is float32.
};

struct matmul_operands {
  const std::uint8_t* left;
  const std::uint8_t* right;
};

/// Writes `count` result matrices, one after another. No size may be 0.
MILLRACE_ON_USE
void run_matmul(const int8_matmul& product, std::size_t count,
                function_ref<matmul_operands(std::size_t)> operands_of, void* output,
                const executor_ref& threads);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_LAYER_HPP
