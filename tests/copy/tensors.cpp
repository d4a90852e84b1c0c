#include <vector>

#include "millrace/copy.hpp"
#include "support/allocations.hpp"
#include "support/test.hpp"
#include "support/xtensor.hpp"

namespace {

using matrix = mr::tensor<int, 2>;

template <class Found>
bool holds(const Found& found, const matrix& expected) {
  return found == expected;
}

}  // namespace

TEST_CASE("tensors are copied by index, whatever their layout") {
  const matrix source{{1, 2, 3}, {4, 5, 6}};
  matrix plain{{0, 0, 0}, {0, 0, 0}};
  mr::copy(plain, source + 1);
  CHECK(holds(plain, {{2, 3, 4}, {5, 6, 7}}));
  CHECK(test::allocations_during([&] { mr::copy(plain, source); }) == 0);
  CHECK(holds(plain, source));

  xt::xtensor<int, 2, xt::layout_type::column_major> by_column{{0, 0, 0}, {0, 0, 0}};
  mr::copy(by_column, source, mr::copier{{}, mr::streaming{}});
  CHECK(holds(by_column, source));

  mr::copy(xt::view(plain, xt::all(), 0), xt::view(plain, xt::all(), 2));
  CHECK(holds(plain, {{3, 2, 3}, {6, 5, 6}}));

  matrix square{{1, 2}, {3, 4}};
  mr::copy(square, xt::transpose(square));
  CHECK(holds(square, {{1, 3}, {2, 4}}));

  const auto turned = xt::transpose(source);
  CHECK(std::ranges::equal(mr::clone(xt::flatten(turned)), std::array{1, 4, 2, 5, 3, 6}));
  CHECK(test::allocations_during([&] { mr::copy(xt::view(plain, 0), xt::view(source, 1)); }) == 0);
}

TEST_CASE("fill sets a tensor, or only what a view shows") {
  matrix values{{1, 2, 3}, {4, 5, 6}};
  mr::fill(xt::view(values, xt::all(), 1), 0);
  CHECK(holds(values, {{1, 0, 3}, {4, 0, 6}}));
  mr::fill(values, 258);
  CHECK(holds(values, {{258, 258, 258}, {258, 258, 258}}));
}

TEST_CASE("gather takes a tensor's rows along the first axis") {
  const matrix source{{1, 2}, {3, 4}, {5, 6}};
  CHECK(holds(mr::gather(source, std::vector<std::size_t>{2, 0, 2, 2}),
              {{5, 6}, {1, 2}, {5, 6}, {5, 6}}));
  CHECK(holds(mr::gather(xt::transpose(source), std::vector<std::size_t>{1}), {{2, 4, 6}}));
  CHECK(mr::gather(source, {}).shape() == std::array<std::size_t, 2>{0, 2});
}

TEST_CASE("shapes that differ are named") {
  const matrix source{{1, 2}, {3, 4}, {5, 6}};
  matrix wide{{0, 0, 0}, {0, 0, 0}};
  const std::vector<std::size_t> two{0, 1};
  test::check_error(mr::errc::mismatch, {"(3, 2)", "(2, 3)"}, [&] { mr::copy(wide, source); });
  test::check_error(mr::errc::mismatch, {"(2, 2)", "(2, 3)"},
                    [&] { mr::gather(wide, source, two); });
  test::check_error(mr::errc::invalid_argument, {"scalar"},
                    [&] { mr::gather(xt::xarray<int>(1), two); });
}

TEST_CASE("a clone is equal, apart, and aligned to a huge page when large") {
  auto large = mr::tensor<float, 2>::from_shape({1000, 1001});
  std::iota(large.begin(), large.end(), 0.0F);
  const mr::tensor<float, 2> twin = mr::clone(large);
  CHECK(std::ranges::equal(twin, large));
  CHECK(twin.data() != large.data());
  CHECK(reinterpret_cast<std::uintptr_t>(twin.data()) % (2U << 20U) == 0);

  const xt::xarray<int> dynamic{{1, 2}, {3, 4}};
  CHECK(holds(mr::clone(dynamic), {{1, 2}, {3, 4}}));
  CHECK(holds(mr::clone(dynamic * 2), {{2, 4}, {6, 8}}));

  const std::vector<std::byte> bytes{std::byte{1}, std::byte{2}};
  CHECK(std::ranges::equal(mr::clone(bytes), bytes));
}
