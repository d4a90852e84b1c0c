// What the channels-last (NHWC) kernels are given for one call of a layer.
#ifndef MILLRACE_CONV_DETAIL_NHWC_CALL_HPP
#define MILLRACE_CONV_DETAIL_NHWC_CALL_HPP

#include <cstddef>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/nhwc/indirection.hpp"

namespace millrace::inline v1::detail {

/// The output and the residual have no gaps. An epilogue's `rewrite` is given blocks whose rows are
/// pixels, so it must not depend on the channel.
struct nhwc_call : conv_call {
  std::size_t input_pitch;  ///< Floats from one pixel to the next: more for a slice of channels.
  const float* zeros;       ///< Stands for a pixel of the padding.

  [[nodiscard]] padded_input<float> padded() const noexcept {
    return {*this, input, input_pitch, zeros};
  }

  /// Applies any `rewrite` to some channels of some output pixels, counted through the batch.
  void rewrite(index_range pixels, index_range outputs) const {
    if (!last_step.rewrite) return;
    (*last_step.rewrite)({output + pixels.first * out.channels + outputs.first,
                          {0, pixels.count},
                          outputs.count,
                          out.channels});
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_CALL_HPP
