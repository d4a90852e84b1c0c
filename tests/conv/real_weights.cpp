#include <fstream>

#include "conv/reference.hpp"

namespace {

void read_matrix_market(const fs::path& path, test::tensor4& weights) {
  std::ifstream file{path};
  while (file.peek() == '%') file.ignore(1000, '\n');
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t entries = 0;
  file >> rows >> columns >> entries;
  REQUIRE(rows * columns == weights.size());
  for (std::size_t row = 0, column = 0; file >> row >> column; --entries) {
    file >> weights.flat((row - 1) * columns + column - 1);
  }
  REQUIRE(entries == 0);
}

}

TEST_CASE("SkimCaffe's pruned AlexNet layers equal the reference") {
  const fs::path folder = test::shared_data("conv/alexnet");
  if (test::missing(folder)) return;
  using test::make_case;
  for (auto [name, given] : {
           std::pair{"conv2.mtx",
                     make_case({1, 96, 4, 27}, {256, 48, 5, 5}, {.padding = 2, .groups = 2}, 1)},
           std::pair{"conv3.mtx", make_case({1, 256, 3, 13}, {384, 256, 3, 3}, {.padding = 1}, 1)},
           std::pair{"conv4.mtx",
                     make_case({1, 384, 3, 13}, {384, 192, 3, 3}, {.padding = 1, .groups = 2}, 1)},
           std::pair{"conv5.mtx",
                     make_case({1, 384, 3, 13}, {256, 192, 3, 3}, {.padding = 1, .groups = 2}, 1)},
       }) {
    read_matrix_market(folder / name, given.weights);
    const test::conv_case& real = given;
    const test::reference exact{real};
    test::on_each_isa([&] {
      const mr::conv2d layer{real.weights, real.bias, real.options};
      CHECK(layer.plan(real.input.shape()).kernel == mr::kernel_kind::sparse);
      CHECK(exact.mismatches(layer(real.input)) == 0);
    });
  }
}
