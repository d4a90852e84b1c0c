#include "conv/reference.hpp"

TEST_CASE("pruning zeroes the exact share, smallest magnitudes first") {
  const auto pruned = [](test::tensor1 weights, double sparsity) {
    mr::prune(weights, sparsity);
    return std::vector<float>(weights.begin(), weights.end());
  };
  CHECK(pruned({3, -1, 2, -4}, 0) == std::vector<float>{3, -1, 2, -4});
  CHECK(pruned({3, -1, 2, -4}, 0.5) == std::vector<float>{3, 0, 0, -4});
  CHECK(pruned({3, -1, 2, -4}, 1) == std::vector<float>{0, 0, 0, 0});
  CHECK(pruned({1, -1, 1, 0}, 0.5) == std::vector<float>{0, -1, 1, 0});
  CHECK(pruned({std::nanf(""), 1}, 0.5)[1] == 0);
  for (const double wrong : {-0.1, 90.0, std::nan("")}) {
    test::check_error(mr::errc::invalid_argument, {"from 0 to 1"}, [&] { pruned({1}, wrong); });
  }
}

TEST_CASE("global pruning takes more from the layer with smaller weights") {
  std::vector<test::tensor1> layers{{0.1F, -0.2F, 0.3F, 5}, {1, -2, 3, 0.4F}};
  mr::prune_globally(layers, 0.5);
  CHECK((layers[0] == test::tensor1{0, 0, 0, 5}));
  CHECK((layers[1] == test::tensor1{1, -2, 3, 0}));
}

TEST_CASE("a folded batch norm gives the normalised output, and keeps zeros") {
  auto given = test::make_case({1, 3, 6, 6}, {2, 3, 3, 3}, {}, 0.5);
  const test::reference exact{given};
  const auto zeros = std::ranges::count(given.weights.storage(), 0.0F);
  mr::batch_norm norm{.scale = {0.5F, -1},
                      .shift = {1, -0.25F},
                      .mean = {0.25F, -1},
                      .variance = {3, 15},
                      .epsilon = 1};

  mr::fold_batch_norm(given.weights, given.bias, norm);
  CHECK(std::ranges::count(given.weights.storage(), 0.0F) == zeros);
  CHECK(exact.mismatches(mr::conv2d{given.weights, given.bias}(given.input),
                         [](double sum, std::size_t i) {
                           return i < 16 ? (sum - 0.25) / 2 * 0.5 + 1 : -(sum + 1) / 4 - 0.25;
                         }) == 0);

  const test::tensor4 before = given.weights;
  const auto fold = [&] { mr::fold_batch_norm(given.weights, given.bias, norm); };
  norm.variance(1) = -2;
  test::check_error(mr::errc::invalid_argument, {"channel 1", "-2"}, fold);
  norm.mean = {1, 2, 3};
  test::check_error(mr::errc::mismatch, {"mean", "(2, 2, 3, 2)"}, fold);
  CHECK((given.weights == before));
}
