// The operands of a product with NumPy's matmul rules, for float32 and int8.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_MATRIX_FACTORS_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_MATRIX_FACTORS_HPP

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/elementwise.hpp"

namespace millrace::inline v1::detail {

/// If A has contiguous columns, computes A B as (B^T A^T)^T. The result then has contiguous columns
/// too, which keeps a transformer's tokens adjacent in memory.
class matrix_factors {
 public:
  matrix_factors(const operand& a, const operand& b)
      : left{a}, right{b}, a_is_vector_{a.rank() == 1}, b_is_vector_{b.rank() == 1} {
    if (a.rank() == 0 || b.rank() == 0 ||
        a.shape.back() != b.shape[std::max<std::size_t>(b.rank(), 2) - 2]) {
      fail(errc::mismatch, "shapes ", shape_text(a.shape), " and ", shape_text(b.shape),
           " cannot be multiplied");
    }
    if (a_is_vector_) left = left.with_axis(0);
    if (b_is_vector_) right = right.with_axis(1);
    const auto run_of = [](const operand& x) { return x.strides.back() == 1 ? x.shape.back() : 0; };
    are_transposed = run_of(transposed(left)) >= std::min(widest_vector, run_of(right) + 1);
    if (are_transposed) left = transposed(std::exchange(right, transposed(left)));
    shape = broadcast_shape({left.shape.begin(), left.shape.end() - 2},
                            {right.shape.begin(), right.shape.end() - 2});
    shape.insert(shape.end(), {left.shape[left.rank() - 2], right.shape.back()});
  }

  /// `left` and `right`, broadcast to the same batch axes.
  [[nodiscard]] std::pair<operand, operand> batched() const {
    const auto in_batch = [&](const operand& x) {
      dims whole = shape;
      std::copy(x.shape.end() - 2, x.shape.end(), whole.end() - 2);
      return x.broadcast_to(whole);
    };
    return {in_batch(left), in_batch(right)};
  }

  /// Converts `left` times `right` to A B: undoes the transposition, and drops added axes.
  [[nodiscard]] operand restored(operand product) const {
    if (are_transposed) product = transposed(product);
    if (a_is_vector_) product = product.without_axis(product.rank() - 2);
    return b_is_vector_ ? product.without_axis(product.rank() - 1) : product;
  }

  operand left;
  operand right;
  dims shape;  ///< Of `left` times `right`.
  bool are_transposed = false;

 private:
  static operand transposed(const operand& x) {
    return x.with_axes_swapped(x.rank() - 2, x.rank() - 1);
  }

  bool a_is_vector_;
  bool b_is_vector_;
};

/// The element offset of each matrix of a batch.
class matrix_offsets {
 public:
  explicit matrix_offsets(const operand& batch) : shape_{batch.shape}, strides_{batch.strides} {}

  std::ptrdiff_t operator[](std::size_t index) const noexcept {
    std::ptrdiff_t offset = 0;
    for (std::size_t axis = shape_.size() - 2; axis-- > 0; index /= shape_[axis])
      offset += static_cast<std::ptrdiff_t>(index % shape_[axis]) * strides_[axis];
    return offset;
  }

 private:
  dims shape_;
  std::vector<std::ptrdiff_t> strides_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_MATRIX_FACTORS_HPP
