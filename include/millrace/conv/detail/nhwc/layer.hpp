// A float32 layer whose tensors are channels-last (NHWC), for those who need not see its kernels.
#ifndef MILLRACE_CONV_DETAIL_NHWC_LAYER_HPP
#define MILLRACE_CONV_DETAIL_NHWC_LAYER_HPP

#include <cstddef>
#include <memory>
#include <span>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/zeros.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

struct nhwc_buffers : conv_buffers {
  /// Floats from one input pixel to the next, which is more than its channels in a slice of them.
  /// The output and the residual have no gaps.
  std::size_t input_pitch = 0;
};

/// Any number of threads can run one, on inputs of any size.
class nhwc_layer {
 public:
  nhwc_layer(const nhwc_layer&) = delete;
  nhwc_layer& operator=(const nhwc_layer&) = delete;
  virtual ~nhwc_layer() = default;

  [[nodiscard]] virtual const layer_geometry& geometry() const noexcept = 0;

  /// Whether it has the depthwise kernel, which takes no residual.
  [[nodiscard]] virtual bool is_depthwise() const noexcept = 0;

  /// Whether the input is NCHW even so, as it is for the few channels of a first layer.
  [[nodiscard]] virtual bool takes_nchw() const noexcept = 0;

  [[nodiscard]] virtual conv_plan plan(const call_geometry& sizes,
                                       const input_runs& input) const = 0;

  /// A `rewrite` in `last_step` is given blocks whose rows are pixels, not channels.
  virtual void run(const call_geometry& sizes, const nhwc_buffers& buffers,
                   const activation& last_step, const executor_ref& threads) const = 0;

  /// The same on this thread, in `scratch` of the size that a plan gives, from an NHWC input.
  virtual void run_alone(const call_geometry& sizes, const nhwc_buffers& buffers,
                         const activation& last_step, float* scratch) const = 0;

 protected:
  nhwc_layer() = default;
};

/// Estimates of a layer's time, as shares of the dense NCHW kernel's.
struct layout_costs {
  double nchw;
  double nhwc;
  double transposing;  ///< Of the input and the output together.
};

/// For a map of middling size, whose inputs are zero in the share `input_zeros`.
layout_costs estimate_layouts(const layer_geometry& geometry, std::span<const float> weights,
                              double input_zeros);

/// `bias` has a value for each output channel.
std::shared_ptr<const nhwc_layer> pack_nhwc_layer(const layer_geometry& geometry, const float* oihw,
                                                  std::span<const float> bias);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_LAYER_HPP
