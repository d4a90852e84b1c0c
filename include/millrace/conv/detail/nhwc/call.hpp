// What the channels-last (NHWC) kernels are given for one call of a layer.
#ifndef MILLRACE_CONV_DETAIL_NHWC_CALL_HPP
#define MILLRACE_CONV_DETAIL_NHWC_CALL_HPP

#include <cstddef>

#include "millrace/conv/detail/call.hpp"

namespace millrace::inline v1::detail {

/// The output and the residual have no gaps. An epilogue's `rewrite` is given blocks whose rows are
/// pixels, so it must not depend on the channel.
struct nhwc_call : conv_call {
  std::size_t input_pitch;  ///< Floats from one pixel to the next: more for a slice of channels.
  const float* zeros;       ///< Stands for a pixel of the padding.

  /// The input pixel at a row and column of the padded image.
  [[nodiscard]] const float* padded_pixel(std::size_t image, std::size_t row,
                                          std::size_t column) const noexcept {
    row -= y.before;  // Above the image, and left of it, these wrap round to large numbers.
    column -= x.before;
    if (row >= in.height || column >= in.width) return zeros;
    return input + ((image * in.height + row) * in.width + column) * input_pitch;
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
