// What the kernels of the operators other than convolution are given.
#ifndef MILLRACE_NET_DETAIL_KERNELS_ARGUMENTS_HPP
#define MILLRACE_NET_DETAIL_KERNELS_ARGUMENTS_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "millrace/conv/detail/int8/quant_params.hpp"
#include "millrace/conv/detail/tiling.hpp"

namespace millrace::inline v1::detail {

/// The floats in the widest vector of any target. Plans are the same for all.
inline constexpr std::size_t widest_vector = 16;

/// A function of up to three elements, x, y and z. Truth is 1, and falsehood 0.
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
  place_if_equal,  ///< z if x is y or NaN, or else infinity.
  clamp,
  leaky_relu,
  hard_sigmoid,  ///< x * y + z, from 0 to 1.
  hard_swish,
  sigmoid,
  swish,  ///< x * sigmoid(x * y).
  gelu,
  gelu_tanh,
  elu,  ///< With y for alpha, and all times z.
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

/// A block to fill, whose rows have no gaps.
struct element_block {
  std::array<strided_rows, 3> in;
  void* out;
  std::ptrdiff_t out_row_step;
  std::size_t rows;
  std::size_t count;
};

/// What is done to each line along one axis. The first four leave a single value.
enum class line_work { sum, product, minimum, maximum, softmax, log_softmax, standardize };

/// A packed tensor, seen as lines of `length` elements that are `inner` apart. That is 1, or at
/// least a `widest_vector`, so that a vector can lie either along a line or across several.
struct line_set {
  std::size_t outer = 1;
  std::size_t length = 1;
  std::size_t inner = 1;

  /// What one thread takes at least: a line, or a strip of them.
  [[nodiscard]] std::size_t strips_across() const noexcept {
    return inner == 1 ? 1 : inner / widest_vector;
  }
  [[nodiscard]] std::size_t strips() const noexcept { return outer * strips_across(); }
};

/// Each place along a resized axis is a weighted sum of `taps` old ones, plus a constant.
struct axis_filter {
  std::size_t length = 0;
  std::size_t taps = 0;
  std::size_t pitch = 0;  ///< The lists hold a row for each tap, padded to whole vectors.
  std::vector<std::int32_t> places = {};
  std::vector<float> weights = {};
  std::vector<float> constants = {};

  /// The lines if they have no gaps, or else the rows that are made across them.
  [[nodiscard]] std::size_t pieces(const line_set& lines) const noexcept {
    return lines.outer * (lines.inner == 1 ? 1 : length);
  }
};

/// A matrix of any strides, times one whose rows have no gaps.
struct matrix_product {
  std::size_t rows;
  std::size_t depth;
  std::size_t columns;
  std::ptrdiff_t left_row_step;
  std::ptrdiff_t left_step;
  std::ptrdiff_t right_row_step;
};

/// The images that GridSample reads, and how it reads them.
struct sampled_images {
  static constexpr std::size_t max_axes = 3;
  enum class padding { zeros, border, reflection };

  struct axis {
    std::size_t extent;
    std::ptrdiff_t stride;
  };

  std::vector<axis> axes;  ///< In the grid's order: x, y and perhaps z.
  axis channels;
  std::size_t points;  ///< Of each image's grid.
  std::size_t taps;    ///< Along each axis: 1 for nearest, 2 for linear and 4 for cubic.
  padding outside;
  bool aligns_corners;
};

/// Two tensors of bytes are added, held from `low` to `high`, and rounded to bytes.
struct byte_sum {
  quant_params left;
  quant_params right;
  quant_params result;
  float low;
  float high;
};

/// The columns of a product that are worked out together: a whole number of any target's tiles.
inline constexpr std::size_t product_strip = 192;

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_KERNELS_ARGUMENTS_HPP
