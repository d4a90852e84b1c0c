// A `quantized_layer` for those who only use one, and so need not see its weights or kernels.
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
#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

/// OIHW, with a scale for each output channel.
struct integer_weights {
  std::vector<std::int8_t> values;
  std::vector<float> scales;
};

/// Each row's largest magnitude becomes 127. Zeros stay zero.
integer_weights rounded_weights(std::span<const float> weights, std::size_t rows);

/// Checks the scales, of which there is one, or one for each row.
integer_weights scaled_weights(std::span<const std::int8_t> weights, std::size_t rows,
                               std::span<const float> scales);

template <class... OnUse>
class quantized_layer;

MILLRACE_ON_USE
std::shared_ptr<const quantized_layer<>> pack_layer(
    const layer_geometry& geometry, const integer_weights& weights, std::span<const float> bias,
    const byte_coding& input, std::optional<kernel_kind> forced, std::size_t threads);

const layer_geometry& geometry_of(const quantized_layer<>& layer) noexcept;

MILLRACE_ON_USE
conv_plan plan_of(const quantized_layer<>& layer, const call_geometry& sizes);

MILLRACE_ON_USE
void run_layer(const quantized_layer<>& layer, const call_geometry& sizes,
               const byte_buffers& buffers, const activation& last_step, const requantizing& ending,
               const executor_ref& threads);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_LAYER_HPP
