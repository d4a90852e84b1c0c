#include "millrace/core/tensor.hpp"
#include "millrace/core/detail/contiguous.hpp"
#include "millrace/core/detail/scratch.hpp"

#include <vector>

#include "support/test.hpp"
#include "support/xtensor.hpp"

namespace {

template <class Expression>
std::vector<float> row_major_values(const Expression& expression) {
  const mr::detail::contiguous<float> values{expression};
  return {values.data(), values.data() + expression.size()};
}

}  // namespace

TEST_CASE("tensors start on a cache line, and large ones on a huge page") {
  const auto small = mr::tensor<char, 1>::from_shape({3});
  const auto large = mr::tensor<float, 2>::from_shape({1024, 512});
  CHECK(reinterpret_cast<std::uintptr_t>(small.data()) % 64 == 0);
  CHECK(reinterpret_cast<std::uintptr_t>(large.data()) % (2U << 20U) == 0);
}

TEST_CASE("contiguous expressions are used in place, and others are evaluated") {
  const mr::tensor<float, 2> matrix{{1, 2, 3}, {4, 5, 6}};
  CHECK(mr::detail::contiguous<float>{matrix}.data() == matrix.data());
  const auto second_row = xt::view(matrix, xt::range(1, 2));
  CHECK(mr::detail::contiguous<float>{second_row}.data() == matrix.data() + 3);
  const auto view = mr::as_tensor(matrix.data(), std::array<std::size_t, 2>{3, 2});
  CHECK(mr::detail::contiguous<float>{view}.data() == matrix.data());
  CHECK(view(2, 0) == 5);

  CHECK(row_major_values(xt::transpose(matrix)) == std::vector<float>{1, 4, 2, 5, 3, 6});
  CHECK(row_major_values(xt::view(matrix, xt::all(), 1)) == std::vector<float>{2, 5});
  CHECK(row_major_values(matrix + matrix) == std::vector<float>{2, 4, 6, 8, 10, 12});
}

TEST_CASE("a wrong rank is named with the shape") {
  const xt::xarray<float> matrix{{1, 2, 3}, {4, 5, 6}};
  test::check_error(mr::errc::invalid_argument, {"the input", "4 dimensions", "(2, 3)"},
                    [&] { mr::detail::shape_of<4>(matrix, "the input"); });
}

TEST_CASE("a thread's scratch is kept between borrowers, and not lent twice") {
  using scratch = mr::detail::thread_scratch<struct this_test>;
  const float* first = scratch{}.reserve<float>(100);
  scratch again;
  CHECK(again.reserve<float>(50) == first);
  CHECK(scratch{}.reserve<float>(50) != first);
}
