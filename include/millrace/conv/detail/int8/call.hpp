// What the int8 kernels are given for one call of a layer.
#ifndef MILLRACE_CONV_DETAIL_INT8_CALL_HPP
#define MILLRACE_CONV_DETAIL_INT8_CALL_HPP

#include <optional>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/int8/coding.hpp"

namespace millrace::inline v1::detail {

/// The way from scaled sums to the output, in order. The layer's `activation` comes after the
/// residual.
struct requantizing {
  /// A model may round a layer's result to 8 bits before it adds a bias or a residual.
  std::optional<byte_coding> first_rounding = {};
  const float* later_bias = nullptr;
  std::optional<byte_coding> residual = {};  ///< Otherwise any residual is floats.
  std::optional<byte_coding> output = {};    ///< Likewise.
  std::optional<byte_table> table = {};
};

struct byte_buffers {
  const void* input = nullptr;
  const void* residual = nullptr;  ///< Null, or shaped like the output. May be the output.
  void* output = nullptr;
};

struct byte_call : call_geometry, byte_buffers {
  byte_coding input_coding;
  const float* scales;  ///< Of each output channel's sums.
  const float* bias;
  const activation& last_step;
  const requantizing& ending;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_CALL_HPP
