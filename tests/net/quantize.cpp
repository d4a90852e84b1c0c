#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "conv/reference.hpp"
#include "millrace/net.hpp"
#include "millrace/net/detail/dataflow.hpp"
#include "support/allocations.hpp"

namespace {

// A stem, a pool, a residual block, two branches that are joined, and a classifier.
mr::graph branching_model() {
  std::uint64_t seed = 0;
  mr::graph made{{mr::varying, 3, 21, 37}};
  const auto conv = [&](mr::graph::value x, const test::shape4& shape,
                        const mr::conv_options& options, double zeros) {
    const auto given = test::make_case({1, 1, 1, 1}, shape, options, zeros, ++seed);
    return made.conv(x, given.weights, given.bias, options);
  };
  const mr::batch_norm norm{test::tensor1(std::array<std::size_t, 1>{16}, -0.3F),
                            test::tensor1(std::array<std::size_t, 1>{16}, 1.0F),
                            test::tensor1(std::array<std::size_t, 1>{16}, 0.0F),
                            test::tensor1(std::array<std::size_t, 1>{16}, 1.0F)};
  const auto skip =
      made.max_pool(made.relu(conv(mr::graph::input(), {16, 3, 3, 3}, {.padding = 1}, 0)),
                    {.size = 3, .stride = 2, .padding = 1});
  auto x = made.relu(
      made.add(made.batch_norm(conv(skip, {16, 16, 3, 3}, {.padding = 1}, 0.9), norm), skip));
  x = made.concat({made.silu(conv(x, {16, 1, 3, 3}, {.padding = 1, .groups = 16}, 0)), x});
  x = made.relu(conv(made.average_pool(x), {8, 32, 1, 1}, {}, 0));
  mr::random_stream random{9};
  made.add_output(made.linear(made.flatten(made.global_average_pool(x)),
                              test::random_tensor<2>(random, {5, 8}),
                              test::random_tensor<1>(random, {5})));
  return made;
}

double relative_error(const mr::dynamic_tensor<float>& found,
                      const mr::dynamic_tensor<float>& wanted) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    error += std::pow(found.flat(i) - wanted.flat(i), 2);
    size += std::pow(wanted.flat(i), 2);
  }
  return std::sqrt(error / size);
}

// As in a QDQ file: products with the same `side` by `side` bytes, each a 1 of scale 1 / `side`.
mr::graph int8_means(std::size_t layers, std::size_t side) {
  using mr::detail::constant;
  using mr::detail::value_id;
  constant ones{{side, side}, mr::element_kind::int8};
  std::ranges::fill(ones.bytes, std::uint8_t{1});
  mr::detail::dataflow flow;
  value_id x = flow.add_input({"x", mr::element_kind::real, {1, side}});
  const value_id bytes = flow.add(std::make_shared<const constant>(std::move(ones)));
  const value_id scale = flow.add(std::make_shared<const constant>(
      mr::detail::dims{}, std::vector{1 / static_cast<float>(side)}));
  const auto add = [&](const char* kind, std::vector<value_id> inputs) {
    flow.nodes.push_back({kind, kind, std::move(inputs), {flow.add(nullptr)}});
    return flow.nodes.back().outputs[0];
  };
  for (std::size_t layer = 0; layer < layers; ++layer) {
    x = add("DequantizeLinear", {add("QuantizeLinear", {x, scale}), scale});
    x = add("MatMul", {x, add("DequantizeLinear", {bytes, scale})});
  }
  flow.outputs = {{"y", mr::element_kind::real, {1, side}}};
  flow.output_values = {x};
  return mr::graph{std::move(flow)};
}

std::string steps_in_float32(const std::vector<mr::layer_profile>& steps) {
  std::string names;
  for (const mr::layer_profile& step : steps)
    names += step.precision == mr::precision_kind::float32 ? step.operation + " " : "";
  return names;
}

}

TEST_CASE("a quantised network stays in bytes, keeps its zeros and is near the float32 one") {
  mr::random_stream random{1};
  const std::vector batches{test::random_tensor(random, {4, 3, 21, 37}),
                            test::random_tensor(random, {3, 3, 21, 37})};
  const test::tensor4 input = test::random_tensor(random, {2, 3, 21, 37});
  const auto wanted = mr::network{branching_model()}(input);
  const mr::graph small = mr::quantize(branching_model(), batches);
  test::on_each_isa([&] {
    const mr::network net{small};
    mr::dynamic_tensor<float> found = net(input);
    CHECK(relative_error(found, wanted) < 0.02);
    CHECK(test::allocations_during([&] { net(input, found); }) == 0);
    const auto steps = net.profile(input, 0);
    CHECK(steps_in_float32(steps) == "QuantizeLinear ");  // The first step.
    CHECK(steps[3].operation == "Conv+Add+Relu");
    CHECK(steps[3].plan->kernel == mr::kernel_kind::sparse);
    CHECK(steps[3].plan->sparsity > 0.88);
  });
}

TEST_CASE("int8 weights become floats one layer at a time") {
  constexpr std::size_t layers = 32;
  constexpr std::size_t side = 128;
  const mr::graph model = int8_means(layers, side);
  const std::size_t before = test::allocated_bytes();
  test::take_peak_bytes();
  const mr::network net{model};
  CHECK(test::take_peak_bytes() - before < layers * side * side * sizeof(float));
  const mr::tensor<float, 2> input(std::array<std::size_t, 2>{1, side}, 0.5F);
  CHECK(net(input).flat(side - 1) == 0.5F);
}

TEST_CASE("pixels enter a network with the normalising folded in, in either precision") {
  const std::vector<float> mean{0.5F, 0.4F, 0.1F};
  const std::vector<float> deviation{0.2F, 0.3F, 0.5F};
  auto pixels = mr::tensor<std::uint8_t, 4>::from_shape({2, 3, 21, 37});
  auto normal = test::tensor4::from_shape(pixels.shape());
  mr::random_stream random{2};
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const std::size_t channel = i / (21 * 37) % 3;
    pixels.flat(i) = static_cast<std::uint8_t>(random.below(256));
    normal.flat(i) =
        (static_cast<float>(pixels.flat(i)) / 255 - mean[channel]) / deviation[channel];
  }
  for (mr::graph model :
       {branching_model(), mr::quantize(branching_model(), std::vector{normal})}) {
    const mr::network on_floats{model};
    model.take_pixels(mean, deviation);
    const mr::network on_pixels{model};
    CHECK(on_pixels(pixels) == on_floats(normal));
    CHECK(on_pixels.profile(pixels, 0)[0].precision == on_pixels.profile(pixels, 0)[1].precision);
    test::check_error(mr::errc::mismatch, {"takes a tensor of uint8"},
                      [&] { return on_pixels(normal); });
    test::check_error(mr::errc::mismatch, {"take_pixels"}, [&] { return on_floats(pixels); });
  }
  test::check_error(mr::errc::invalid_argument, {"mean of 123"},
                    [] { branching_model().take_pixels({123}, {58}); });
}

TEST_CASE("calibration data that is empty or not finite is an error that says where") {
  const auto refuses = [](std::string_view words, const std::vector<test::tensor4>& batches) {
    test::check_error(mr::errc::invalid_argument, {"Conv_0", words},
                      [&] { return mr::quantize(branching_model(), batches); });
  };
  refuses("no calibration data", {});
  refuses("no calibration data", {test::tensor4::from_shape({0, 3, 21, 37})});
  refuses("not finite", {test::tensor4({1, 3, 21, 37}, -INFINITY)});
  const std::vector with_nan{test::tensor4({2, 3, 21, 37}, 0.0F),
                             test::tensor4({1, 3, 21, 37}, NAN)};
  test::check_error(mr::errc::invalid_argument, {"sample 2 is not finite"},
                    [&] { return mr::quantize(branching_model(), with_nan); });
}

TEST_CASE("a rare outlier in the calibration data does not take the levels from all other values") {
  mr::graph copy{{1, 1, 1000, 1000}};
  copy.add_output(copy.conv(mr::graph::input(), test::tensor4({1, 1, 1, 1}, 1.0F)));
  mr::random_stream random{3};
  const test::tensor4 usual = test::random_tensor(random, {1, 1, 1000, 1000});
  std::vector batches(4, usual);
  batches[0].flat(0) = 5;
  const auto found = mr::network{mr::quantize(copy, batches)}(usual);
  // Rounding to 255 steps over a range of 6 would leave 6 / 255 / 2.
  CHECK(relative_error(found, usual) < 0.008);
}

TEST_CASE("outputs come in the type of their kind, and a call can be ended between its steps") {
  const mr::network net{branching_model()};
  const test::tensor4 input({1, 3, 21, 37}, 0.5F);
  std::vector<mr::network_output> outputs;
  std::size_t steps = 0;
  net.run({input}, outputs, [&] { ++steps; });
  CHECK(steps == net.profile(input, 0).size());
  CHECK(std::get<0>(outputs.at(0)) == net(input));
  CHECK_THROWS_AS(net.run({input}, outputs, [] { throw std::logic_error{"enough"}; }),
                  std::logic_error);
}
