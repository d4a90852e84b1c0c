// What the int8 kernels are given for one call of a layer.
#ifndef MILLRACE_CONV_DETAIL_INT8_CALL_HPP
#define MILLRACE_CONV_DETAIL_INT8_CALL_HPP

#include <optional>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/int8/quant_params.hpp"

namespace millrace::inline v1::detail {

/// The way from scaled sums to the output, in order. The layer's `activation` comes after the
/// residual.
struct requantization {
  /// A model may round a layer's result to 8 bits before it adds a bias or a residual.
  std::optional<quant_params> intermediate = {};
  const float* post_bias = nullptr;
  std::optional<quant_params> residual = {};  ///< Otherwise any residual is floats.
  std::optional<quant_params> output = {};    ///< Likewise.
  std::optional<lookup_table> table = {};
};

struct int8_buffers {
  const void* input = nullptr;
  const void* residual = nullptr;  ///< Null, or shaped like the output. May be the output.
  void* output = nullptr;
};

struct byte_call : call_geometry, int8_buffers {
  quant_params input_coding;
  const float* scales;  ///< Of each output channel's sums.
  const float* bias;
  const activation& last_step;
  const requantization& ending;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_CALL_HPP
