// Declares `packed_layer`, so that callers need not include its weights or kernels.
#ifndef MILLRACE_CONV_DETAIL_LAYER_HPP
#define MILLRACE_CONV_DETAIL_LAYER_HPP

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/zeros.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

class packed_layer;

std::shared_ptr<const packed_layer> pack_layer(const layer_geometry& geometry, const float* oihw,
                                               std::span<const float> bias,
                                               std::optional<kernel_kind> forced,
                                               std::size_t threads);

const layer_geometry& geometry_of(const packed_layer& layer) noexcept;

conv_plan plan_of(const packed_layer& layer, const call_geometry& sizes,
                  const input_runs& input = {});

void run_layer(const packed_layer& layer, const call_geometry& sizes, const conv_buffers& buffers,
               const activation& last_step, const executor_ref& threads);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_LAYER_HPP
