// An int8 layer whose tensors are channels-last (NHWC), for those who need not see its kernels.
#ifndef MILLRACE_CONV_DETAIL_INT8_NHWC_LAYER_HPP
#define MILLRACE_CONV_DETAIL_INT8_NHWC_LAYER_HPP

#include <cstddef>
#include <memory>
#include <span>

#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/conv/detail/nhwc/layer.hpp"

namespace millrace::inline v1::detail {

/// Gives the bytes that the NCHW kernels do. Any number of threads can run one, on any input.
class nhwc_int8_layer {
 public:
  nhwc_int8_layer(const nhwc_int8_layer&) = delete;
  nhwc_int8_layer& operator=(const nhwc_int8_layer&) = delete;
  virtual ~nhwc_int8_layer() = default;

  [[nodiscard]] virtual const layer_geometry& geometry() const noexcept = 0;

  /// `input` may be null.
  [[nodiscard]] virtual conv_plan plan(const call_geometry& sizes, const void* input,
                                       std::size_t input_pitch) const = 0;

  /// Input pixels are `input_pitch` bytes apart. The output and the residual have no gaps. A
  /// `rewrite` in `last_step` is given blocks whose rows are pixels, not channels.
  virtual void run(const call_geometry& sizes, const int8_buffers& buffers, std::size_t input_pitch,
                   const activation& last_step, const requantization& requant,
                   const executor_ref& threads) const = 0;

 protected:
  nhwc_int8_layer() = default;
};

/// The shares of a layer's operands that are zero.
struct int8_zeros {
  double k_groups = 0;  ///< Of its weights, in aligned groups of four input channels.
  double inputs = 0;    ///< Those that a ReLU leaves. Give 0 for any other input.
};

/// The cycles of one call on one thread, by the kernel that a network would choose, in the units of
/// the float32 `cost_model`. A CPU that lacks `set` assumes that only AVX-512 and NEON have a dot
/// product.
double estimate_int8_cycles(const call_geometry& call, const int8_zeros& zeros, isa set);

/// `weights` are the real values of an int8 layer's.
layout_costs estimate_int8_layouts(const layer_geometry& geometry, std::span<const float> weights,
                                   bool has_zero_points);

MILLRACE_ON_USE
std::shared_ptr<const nhwc_int8_layer> pack_nhwc_layer(const layer_geometry& geometry,
                                                       const integer_weights& weights,
                                                       std::span<const float> bias,
                                                       const quant_params& input);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_LAYER_HPP
