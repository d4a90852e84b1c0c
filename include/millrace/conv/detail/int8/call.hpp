// What the int8 kernels are given for one call of a layer.
#ifndef MILLRACE_CONV_DETAIL_INT8_CALL_HPP
#define MILLRACE_CONV_DETAIL_INT8_CALL_HPP

#include <optional>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/int8/quant_params.hpp"

namespace millrace::inline v1::detail {

/// The steps from scaled accumulators to the output, in order. The layer's activation comes between
/// `residual` and `output`.
struct requantization {
  /// A Q/DQ pair that the model has between the layer and a separate bias or residual Add.
  std::optional<quant_params> intermediate = {};
  const float* post_bias = nullptr;
  std::optional<quant_params> residual = {};  ///< Empty if the residual is float32 or absent.
  std::optional<quant_params> output = {};    ///< Empty if the output is float32.
  std::optional<lookup_table> table = {};
};

struct int8_buffers {
  const void* input = nullptr;
  const void* residual = nullptr;  ///< Null, or shaped like the output. May be the output.
  void* output = nullptr;
};

struct int8_call : call_geometry, int8_buffers {
  quant_params input_params;
  const float* scales;  ///< Input scale times weight scale, for each output channel.
  const float* bias;
  const activation& last_step;
  const requantization& requant;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_CALL_HPP
