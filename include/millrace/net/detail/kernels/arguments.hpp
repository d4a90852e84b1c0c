// The argument types of the non-convolution kernels.
#ifndef MILLRACE_NET_DETAIL_KERNELS_ARGUMENTS_HPP
#define MILLRACE_NET_DETAIL_KERNELS_ARGUMENTS_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "millrace/conv/detail/int8/quant_params.hpp"
#include "millrace/conv/detail/tiling.hpp"

namespace millrace::inline v1::detail {

/// Floats in the widest vector of any target, so that plans do not depend on the target.
inline constexpr std::size_t widest_vector = 16;

/// An elementwise function of up to three inputs, x, y and z. True is 1, and false is 0.
enum class formula {
  add,
  subtract,
  multiply,
  divide,
  power,
  remainder,  ///< With the sign of x.
  modulo,     ///< With the sign of y.
  minimum,
  maximum,
  multiply_add,
  equal,
  not_equal,
  less,
  less_or_equal,
  select,          ///< y if x is true, or else z.
  index_if_equal,  ///< z if x equals y or is NaN, or else infinity.
  clamp,
  leaky_relu,
  hard_sigmoid,  ///< x * y + z, clamped to [0, 1].
  hard_swish,
  sigmoid,
  swish,  ///< x * sigmoid(x * y).
  gelu,
  gelu_tanh,
  elu,  ///< y is alpha, and z is Selu's gamma.
  softplus,
  mish,
  tanh,
  erf,
  exp,
  log,
  sqrt,
  sin,
  cos,
  atan,
  abs,
  sign,
  floor,
  ceil,
  round,
  narrow,   ///< x, rounded to float16, or to bfloat16 if y is true. An integer wraps to 32 bits.
  convert,  ///< x, from integers or to them.
};

/// Rows of elements that are `step` apart. Both distances count elements.
struct strided_rows {
  const void* first = nullptr;
  std::ptrdiff_t step = 0;
  std::ptrdiff_t row_step = 0;
};

/// The inputs and output of an elementwise kernel. Output rows are contiguous.
struct element_block {
  std::array<strided_rows, 3> in;
  void* out;
  std::ptrdiff_t out_row_step;
  std::size_t rows;
  std::size_t count;
};

/// An operation along one axis. The first four are reductions.
enum class line_work { sum, product, minimum, maximum, softmax, log_softmax, standardize };

/// A packed tensor viewed as (outer, length, inner); a line runs along `length`. `inner` is 1 or at
/// least `widest_vector`, so a vector covers either part of one line or several lines.
struct line_set {
  std::size_t outer = 1;
  std::size_t length = 1;
  std::size_t inner = 1;

  /// A strip is a thread's smallest task: one line, or a vector's width of adjacent lines.
  [[nodiscard]] std::size_t strips_across() const noexcept {
    return inner == 1 ? 1 : inner / widest_vector;
  }
  [[nodiscard]] std::size_t strips() const noexcept { return outer * strips_across(); }
};

/// Each output along a resized axis is a weighted sum of `taps` inputs, plus a constant.
struct axis_filter {
  std::size_t length = 0;
  std::size_t taps = 0;
  std::size_t pitch = 0;  ///< The lists hold a row for each tap, padded to whole vectors.
  std::vector<std::int32_t> indices = {};
  std::vector<float> weights = {};
  std::vector<float> constants = {};

  /// The number of tasks: lines if those are contiguous, or else output rows across the lines.
  [[nodiscard]] std::size_t pieces(const line_set& lines) const noexcept {
    return lines.outer * (lines.inner == 1 ? 1 : length);
  }
};

/// The sizes of a matrix product. The left matrix has any strides; the right has contiguous rows.
struct matrix_product {
  std::size_t rows;
  std::size_t depth;
  std::size_t columns;
  std::ptrdiff_t left_row_step;
  std::ptrdiff_t left_step;
  std::ptrdiff_t right_row_step;
};

/// GridSample's input geometry and attributes.
struct sampled_images {
  static constexpr std::size_t max_axes = 3;
  enum class padding { zeros, border, reflection };

  struct axis {
    std::size_t extent;
    std::ptrdiff_t stride;
  };

  std::vector<axis> axes;  ///< In the grid's order: x, y and perhaps z.
  axis channels;
  std::size_t points;  ///< Grid points per image.
  std::size_t taps;    ///< Along each axis: 1 for nearest, 2 for linear and 4 for cubic.
  padding outside;
  bool aligns_corners;
};

/// A quantised Add: dequantise both inputs, add, clamp to [`low`, `high`], quantise.
struct quantized_add {
  quant_params left;
  quant_params right;
  quant_params result;
  float low;
  float high;
};

/// The columns of a matrix product in one task: a multiple of every target's tile width.
inline constexpr std::size_t product_strip = 192;

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_KERNELS_ARGUMENTS_HPP
