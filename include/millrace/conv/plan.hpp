// What a layer will do with an input of a given shape, and why.
#ifndef MILLRACE_CONV_PLAN_HPP
#define MILLRACE_CONV_PLAN_HPP

#include <array>
#include <cstddef>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>

#include "millrace/core/isa.hpp"

namespace millrace::inline v1 {

enum class kernel_kind {
  dense,         ///< Multiplies by every weight.
  sparse,        ///< Skips the weights that are zero.
  sparse_input,  ///< Skips the inputs that are zero, and has the dense kernel's sums.
  winograd,      ///< F(4x4, 3x3), which takes a quarter of the multiplications.
  block_sparse,  ///< Skips the int8 weights that are zero in four neighbouring input channels.
};

constexpr std::string_view to_string(kernel_kind kind) noexcept {
  constexpr std::array names{"dense", "sparse", "sparse_input", "winograd", "block_sparse"};
  return names[static_cast<std::size_t>(kind)];
}

/// How a layer or another step of a network computes.
enum class precision_kind { float32, int8 };

constexpr std::string_view to_string(precision_kind kind) noexcept {
  return kind == precision_kind::int8 ? "int8" : "float32";
}

struct conv_plan {
  kernel_kind kernel = kernel_kind::dense;
  isa instruction_set = isa::baseline;
  std::array<std::size_t, 4> output_shape = {};
  std::size_t weight_count = 0;
  double sparsity = 0;                ///< The share of the weights that are zero.
  double dense_equivalent_flops = 0;  ///< Two for each weight and output pixel, zero or not.
  double useful_flops = 0;            ///< Two for each non-zero weight and output pixel.
  std::size_t weight_bytes = 0;       ///< What the layer holds.
  std::size_t scratch_bytes = 0;      ///< What each thread works in, whatever the batch.
  std::string reason = {};
  precision_kind precision = precision_kind::float32;
  bool dot_product = false;    ///< Whether an int8 layer uses the CPU's dot product of bytes.
  bool channels_last = false;  ///< Whether the kernel works in NHWC.
  /// The share of the inputs that are zero, in a plan for given values. NCHW int8 has none.
  std::optional<double> input_sparsity = {};

  friend std::ostream& operator<<(std::ostream& out, const conv_plan& plan);
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_PLAN_HPP
