#include "millrace/compress/detail/matrix.hpp"

#include <cmath>

#include "millrace/compress.hpp"
#include "support/test.hpp"

namespace {

mr::detail::matrix random_matrix(std::size_t rows, std::size_t columns) {
  mr::random_stream random{rows, columns};
  mr::detail::matrix made{rows, columns};
  made.for_each([&](float& value, std::size_t, std::size_t) {
    value = static_cast<float>(random.below(9)) - 4;
  });
  return made;
}

double product_at(const mr::detail::matrix_view& left, const mr::detail::matrix_view& right,
                  std::size_t row, std::size_t column) {
  double sum = 0;
  for (std::size_t k = 0; k < left.columns; ++k) sum += double{left(row, k)} * right(k, column);
  return sum;
}

}

TEST_CASE("a product of small integers is exact across the edges of its blocks") {
  const mr::detail::matrix across = random_matrix(515, 3);
  const mr::detail::matrix right = random_matrix(515, 259);
  const mr::serial alone;
  test::on_each_isa([&] {
    const mr::detail::matrix before = random_matrix(3, 259);
    const mr::detail::matrix sum = random_matrix(3, 259);
    mr::detail::multiply_add(sum, -2, across.transposed(), right, alone);
    int wrong = 0;
    sum.for_each([&](float value, std::size_t row, std::size_t column) {
      const double product = product_at(across.transposed(), right, row, column);
      wrong += value != before(row, column) - 2 * product ? 1 : 0;
    });
    CHECK(wrong == 0);
  });
}

TEST_CASE("a positive definite matrix times its inverse is the identity") {
  const mr::serial alone;
  for (const std::size_t side : {1U, 32U, 33U, 100U}) {
    const mr::detail::matrix samples = random_matrix(side, 2 * side + 3);
    const mr::detail::matrix square{side, side};
    square.for_each([&](float& value, std::size_t row, std::size_t column) {
      value = static_cast<float>(product_at(samples, samples.transposed(), row, column));
    });
    const mr::detail::matrix inverse{square.block({0, side}, {0, side})};
    mr::detail::invert_in_place(inverse, alone);
    double worst = 0;
    square.for_each([&](float, std::size_t row, std::size_t column) {
      const double identity = row == column ? 1 : 0;
      worst = std::max(worst, std::abs(product_at(square, inverse, row, column) - identity));
    });
    CHECK(worst < 1e-4);
  }
}
