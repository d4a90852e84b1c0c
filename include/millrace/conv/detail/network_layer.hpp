// The one interface through which a network runs a layer, of any precision and layout.
#ifndef MILLRACE_CONV_DETAIL_NETWORK_LAYER_HPP
#define MILLRACE_CONV_DETAIL_NETWORK_LAYER_HPP

#include <cstddef>

#include "millrace/conv/detail/int8/call.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

class nhwc_layer;

struct layer_traits {
  precision_kind precision = precision_kind::float32;
  bool takes_nhwc = false;
  bool gives_nhwc = false;
  bool adds_residual = true;
  /// Set if the layer can be a link of a depth-first `nhwc_chain`. It lives as long as the layer.
  const nhwc_layer* link = nullptr;
};

/// Any number of threads can run one, on any input. An NHWC input's pixels are `input_pitch`
/// elements apart, and that is 0 for NCHW. The output and the residual have no gaps.
class network_layer {
 public:
  network_layer(const network_layer&) = delete;
  network_layer& operator=(const network_layer&) = delete;
  virtual ~network_layer() = default;

  [[nodiscard]] virtual const layer_geometry& geometry() const noexcept = 0;
  [[nodiscard]] virtual layer_traits traits() const noexcept = 0;

  /// `input` may be null.
  [[nodiscard]] virtual conv_plan plan(const call_geometry& sizes, const void* input,
                                       std::size_t input_pitch) const = 0;

  /// A float32 layer ignores `requant`. With an NHWC output, a `rewrite` in `last_step` is given
  /// blocks whose rows are pixels, not channels.
  virtual void run(const call_geometry& sizes, const int8_buffers& buffers, std::size_t input_pitch,
                   const activation& last_step, const requantization& requant,
                   const executor_ref& threads) const = 0;

 protected:
  network_layer() = default;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NETWORK_LAYER_HPP
