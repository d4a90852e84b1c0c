// Dense linear algebra on the network's own product kernel. No sum depends on the thread count.
#ifndef MILLRACE_COMPRESS_DETAIL_MATRIX_HPP
#define MILLRACE_COMPRESS_DETAIL_MATRIX_HPP

#include <algorithm>
#include <cstddef>
#include <vector>

#include "millrace/conv/detail/tasks.hpp"
#include "millrace/net/detail/kernels.hpp"

namespace millrace::inline v1::detail {

/// A view with any strides.
struct matrix_view {
  float* data;
  std::size_t rows;
  std::size_t columns;
  std::size_t row_step;
  std::size_t column_step = 1;

  float& operator()(std::size_t row, std::size_t column) const noexcept {
    return data[row * row_step + column * column_step];
  }

  [[nodiscard]] matrix_view block(index_range down, index_range across) const noexcept {
    return {&(*this)(down.first, across.first), down.count, across.count, row_step, column_step};
  }

  [[nodiscard]] matrix_view transposed() const noexcept {
    return {data, columns, rows, column_step, row_step};
  }

  template <class Function>
  void for_each(const Function& function) const {
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column)
        function((*this)(row, column), row, column);
    }
  }
};

/// Row-major, and zero at first. Its rows are an odd number of cache lines apart, so that a column
/// spreads over all of a cache's sets.
class matrix : public matrix_view {
 public:
  matrix(std::size_t height, std::size_t width)
      : matrix_view{nullptr, height, width, (ceil_div(width, line) | 1U) * line},
        values_(rows * row_step) {
    data = values_.data();
  }

  explicit matrix(const matrix_view& source) : matrix{source.rows, source.columns} {
    for_each(
        [&](float& value, std::size_t row, std::size_t column) { value = source(row, column); });
  }

  matrix(const matrix&) = delete;
  matrix(matrix&&) noexcept = default;
  matrix& operator=(const matrix&) = delete;
  matrix& operator=(matrix&&) noexcept = default;
  ~matrix() = default;

 private:
  static constexpr std::size_t line = cache_line / sizeof(float);

  std::vector<float> values_;
};

/// Which elements of a result are wanted.
enum class matrix_part { whole, upper_triangle };

/// `sum` += `factor` `left` `right`. The rows of `right` and `sum` must be contiguous.
inline void multiply_add(const matrix_view& sum, float factor, const matrix_view& left,
                         const matrix_view& right, const executor_ref& threads,
                         matrix_part part = matrix_part::whole) {
  // A task's block of `left` and its product stay in L2.
  constexpr std::size_t side = 256;
  constexpr std::size_t depth = 512;
  constexpr std::size_t panel_floats = 4 * widest_vector * depth;
  const std::size_t across = ceil_div(sum.columns, side);
  const std::size_t down = ceil_div(sum.rows, side);
  const auto step = [](std::size_t floats) { return static_cast<std::ptrdiff_t>(floats); };
  const auto run = [&](std::size_t task, float* panel) {
    const std::size_t top = task / across * side;
    const std::size_t start = task % across * side;
    if (part == matrix_part::upper_triangle && start < top) return;
    const matrix_view to = sum.block({top, std::min(side, sum.rows - top)},
                                     {start, std::min(side, sum.columns - start)});
    float* const product = panel + panel_floats;
    for (std::size_t k = 0; k < left.columns; k += depth) {
      const matrix_product sizes{to.rows,
                                 std::min(depth, left.columns - k),
                                 to.columns,
                                 step(left.row_step),
                                 step(left.column_step),
                                 step(right.row_step)};
      dispatch([&](auto target) {
        multiply_matrices(target, sizes, {0, to.columns}, &left(top, k), &right(k, start), product,
                          panel);
      });
      to.for_each([&](float& value, std::size_t row, std::size_t column) {
        value += factor * product[row * to.columns + column];
      });
    }
  };
  run_with_scratch(threads, down * across, panel_floats + side * side, run);
}

/// Gauss-Jordan elimination in place. A positive definite matrix needs no pivoting.
inline void invert_small(const matrix_view& square) noexcept {
  for (std::size_t pivot = 0; pivot < square.rows; ++pivot) {
    const float inverse = 1 / std::exchange(square(pivot, pivot), 1.0F);
    for (std::size_t column = 0; column < square.columns; ++column)
      square(pivot, column) *= inverse;
    for (std::size_t row = 0; row < square.rows; ++row) {
      if (row == pivot) continue;
      const float factor = std::exchange(square(row, pivot), 0.0F);
      for (std::size_t column = 0; column < square.columns; ++column)
        square(row, column) -= factor * square(pivot, column);
    }
  }
}

/// Inverts a well-conditioned, symmetric, positive definite matrix in place, by halves through the
/// Schur complement, which makes nearly all of the work products.
inline void invert_in_place(const matrix_view& square, const executor_ref& threads) {
  if (square.rows <= 2 * widest_vector) return invert_small(square);
  const index_range first{0, round_up(square.rows / 2, widest_vector)};
  const index_range second{first.count, square.rows - first.count};
  const matrix_view a = square.block(first, first);
  const matrix_view b = square.block(first, second);
  const matrix_view b_transposed = square.block(second, first);
  const matrix_view d = square.block(second, second);
  invert_in_place(a, threads);
  const matrix solved{first.count, second.count};
  multiply_add(solved, 1, a, b, threads);
  multiply_add(d, -1, b_transposed, solved, threads);
  invert_in_place(d, threads);
  b.for_each([](float& value, std::size_t, std::size_t) { value = 0; });
  multiply_add(b, -1, solved, d, threads);
  b_transposed.for_each(
      [&](float& value, std::size_t row, std::size_t column) { value = b(column, row); });
  multiply_add(a, -1, solved, b_transposed, threads);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COMPRESS_DETAIL_MATRIX_HPP
