// An int8 layer whose tensors are channels-last (NHWC), for those who need not see its kernels.
#ifndef MILLRACE_CONV_DETAIL_INT8_NHWC_LAYER_HPP
#define MILLRACE_CONV_DETAIL_INT8_NHWC_LAYER_HPP

#include <memory>
#include <span>

#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/conv/detail/network_layer.hpp"
#include "millrace/conv/detail/nhwc/layer.hpp"

namespace millrace::inline v1::detail {

/// The shares of a layer's operands that are zero.
struct int8_zeros {
  double k_groups = 0;  ///< Of its weights, in aligned groups of four input channels.
  double inputs = 0;    ///< Those that a ReLU leaves. Give 0 for any other input.
};

/// The cycles of one call on one thread, by the kernel that a network would choose, in the units of
/// the float32 `cost_model`. A CPU that lacks `set` assumes that only AVX-512 and NEON have a dot
/// product.
double estimate_int8_cycles(const call_geometry& call, const int8_zeros& zeros, isa set);

layout_costs estimate_int8_layouts(const layer_geometry& geometry, const integer_weights& weights);

/// The layer gives the bytes that the NCHW kernels do.
MILLRACE_ON_USE
std::shared_ptr<const network_layer> pack_nhwc_layer(const layer_geometry& geometry,
                                                     const integer_weights& weights,
                                                     std::span<const float> bias,
                                                     const quant_params& input);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_LAYER_HPP
