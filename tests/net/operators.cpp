#include <functional>

#include "conv/reference.hpp"
#include "millrace/net.hpp"
#include "support/guarded.hpp"

namespace {

using node_maker = std::function<mr::graph::value(mr::graph&, mr::graph::value)>;

// Runs one node with the input's end against a guard page.
mr::dynamic_tensor<float> run_node(const test::tensor4& input, const node_maker& make) {
  mr::graph graph{{input.shape().begin(), input.shape().end()}};
  graph.add_output(make(graph, mr::graph::input()));
  const test::guarded<float> memory{input.size(), test::guard::after};
  std::ranges::copy(input.storage(), memory.data());
  return mr::network{graph, {}, mr::thread_pool{3}}(mr::as_tensor(memory.data(), input.shape()));
}

// PyTorch's formula for the number of windows.
std::size_t window_count(std::size_t extent, std::size_t span, std::size_t stride,
                         std::size_t before, std::size_t after, bool round_up) {
  const std::size_t count =
      (before + extent + after - span + (round_up ? stride - 1 : 0)) / stride + 1;
  return round_up && (count - 1) * stride >= before + extent ? count - 1 : count;
}

double pooled_at(const test::tensor4& input, const mr::pool_options& options, bool average,
                 const test::shape4& at) {
  const auto& [size, stride, padding, dilation, round_up, count_padding] = options;
  double sum = 0;
  double largest = -std::numeric_limits<double>::infinity();
  int count = 0;
  for (std::size_t tap = 0; tap < size.y * size.x; ++tap) {
    const std::size_t y = at[2] * stride.y + tap / size.x * dilation.y;
    const std::size_t x = at[3] * stride.x + tap % size.x * dilation.x;
    const bool inside = y - padding.top < input.shape(2) && x - padding.left < input.shape(3);
    const bool inside_padding = y < padding.top + input.shape(2) + padding.bottom &&
                                x < padding.left + input.shape(3) + padding.right;
    count += (count_padding ? inside_padding : inside) ? 1 : 0;
    if (!inside) continue;
    const double value = input(at[0], at[1], y - padding.top, x - padding.left);
    sum += value;
    largest = std::max(largest, value);
  }
  return average ? sum / std::max(count, 1) : largest;
}

bool is_close(double found, double exact) {
  return found == exact || std::abs(found - exact) <= 1e-6 * (1 + std::abs(exact));
}

}

TEST_CASE("a pool's stride is its window's size, unless it is given") {
  const auto output = run_node(test::tensor4({1, 1, 6, 6}, 0.0F), [](mr::graph& graph, auto x) {
    return graph.max_pool(x, {.size = {3, 2}});
  });
  CHECK(mr::detail::shape_text(output.shape()) == "(1, 1, 2, 3)");
}

TEST_CASE("pooling equals its definition on random windows") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    INFO("seed ", seed);
    mr::random_stream random{seed};
    const auto upto = [&](std::size_t most) { return 1 + random.below(most); };
    mr::pool_options options{.size = {upto(4), upto(4)},
                             .stride = {upto(3), upto(3)},
                             .dilation = {upto(2), upto(2)},
                             .round_up = random.chance(0.5),
                             .count_padding = random.chance(0.5)};
    const auto& [size, stride, padding, dilation, round_up, count_padding] = options;
    options.padding = {random.below(size.y), random.below(size.x), random.below(size.y),
                       random.below(size.x)};
    const std::size_t span_y = (size.y - 1) * dilation.y + 1;
    const std::size_t span_x = (size.x - 1) * dilation.x + 1;
    const std::size_t most = seed % 20 == 0 ? 150 : 30;
    const auto input = test::random_tensor(
        random, {upto(2), upto(3), span_y + random.below(most), span_x + random.below(most)});
    const test::shape4 shape{
        input.shape(0), input.shape(1),
        window_count(input.shape(2), span_y, stride.y, padding.top, padding.bottom, round_up),
        window_count(input.shape(3), span_x, stride.x, padding.left, padding.right, round_up)};
    const bool average = seed % 2 == 1;
    test::on_each_isa([&] {
      const auto output = run_node(input, [&](mr::graph& graph, auto x) {
        return average ? graph.average_pool(x, options) : graph.max_pool(x, options);
      });
      REQUIRE(std::ranges::equal(output.shape(), shape));
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < output.size(); ++i) {
        const std::size_t plane = i / shape[3] / shape[2];
        const test::shape4 at{plane / shape[1], plane % shape[1], i / shape[3] % shape[2],
                              i % shape[3]};
        if (!is_close(output.flat(i), pooled_at(input, options, average, at))) ++wrong;
      }
      CHECK(wrong == 0);
    });
  }
}

TEST_CASE("activations equal their definitions, alone and fused into a layer") {
  auto input = test::tensor4::from_shape({1, 1, 1, 1007});
  for (std::size_t i = 0; i < input.size(); ++i)
    input.flat(i) = std::pow(static_cast<float>(i) / 100 - 5, 3.0F);
  const std::vector<std::pair<node_maker, std::function<double(double)>>> cases{
      {&mr::graph::relu, [](double x) { return std::max(x, 0.0); }},
      {&mr::graph::sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {&mr::graph::silu, [](double x) { return x / (1 + std::exp(-x)); }},
      {&mr::graph::gelu, [](double x) { return x * std::erfc(-x / std::sqrt(2)) / 2; }},
      {&mr::graph::hard_sigmoid, [](double x) { return std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {&mr::graph::hard_swish, [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {[](mr::graph& graph, auto x) { return graph.clamp(x, -1, 6); },
       [](double x) { return std::clamp(x, -1.0, 6.0); }},
      {[](mr::graph& graph, auto x) { return graph.leaky_relu(x, 0.25F); },
       [](double x) { return x < 0 ? x / 4 : x; }}};
  for (const auto& each : cases) {
    const node_maker fused = [&](mr::graph& graph, auto x) {
      return each.first(graph, graph.conv(x, test::tensor4({1, 1, 1, 1}, 1.0F)));
    };
    test::on_each_isa([&] {
      for (const node_maker& make : {each.first, fused}) {
        CHECK(std::ranges::equal(
            run_node(input, make).storage(), input.storage(),
            [&](float found, float x) { return is_close(found, each.second(x)); }));
      }
    });
  }
}

TEST_CASE("products broadcast along any axes, from either side") {
  mr::random_stream random{3};
  const test::shape4 full{2, 3, 50, 67};
  for (unsigned kept = 0; kept < 256; kept += 3) {
    const auto part = [&](unsigned axes) {
      test::shape4 shape = full;
      for (std::size_t axis = 0; axis < 4; ++axis)
        shape.at(axis) = (axes >> axis & 1U) != 0 ? full.at(axis) : 1;
      return test::random_tensor(random, shape);
    };
    const test::tensor4 a = part(kept);
    const test::tensor4 b = part(kept >> 4U);
    const test::tensor4 expected = a * b;
    test::on_each_isa([&] {
      const auto output = run_node(
          a, [&](mr::graph& graph, auto x) { return graph.multiply(x, graph.constant(b)); });
      CHECK(std::ranges::equal(output.shape(), expected.shape()));
      CHECK(std::ranges::equal(output.storage(), expected.storage()));
    });
  }
}

TEST_CASE("a global average of a large plane loses no precision") {
  const test::tensor4 input({2, 1, 1001, 999}, 0.1F);
  test::on_each_isa([&] {
    const auto output = run_node(input, &mr::graph::global_average_pool);
    REQUIRE(output.size() == 2);
    CHECK(is_close(output.flat(1), 0.1));
  });
}

TEST_CASE("a NaN reaches exactly the windows of a max pool that hold it") {
  for (std::size_t at = 0; at < 6 * 38; at += 5) {
    test::tensor4 input({1, 1, 6, 38}, 1.0F);
    input.flat(at) = std::numeric_limits<float>::quiet_NaN();
    test::on_each_isa([&] {
      const auto output =
          run_node(input, [](mr::graph& graph, auto x) { return graph.max_pool(x); });
      CHECK(std::isnan(output(0, 0, at / 38 / 2, at % 38 / 2)));
      CHECK(std::ranges::count(output.storage(), 1.0F) == 3 * 19 - 1);
    });
  }
}

TEST_CASE("softmax equals its definition along each axis") {
  mr::random_stream random{6};
  const auto input = test::random_tensor(random, {3, 150, 5, 21});
  for (std::size_t axis = 0; axis < 4; ++axis) {
    const std::size_t length = input.shape(axis);
    const auto stride = static_cast<std::size_t>(input.strides()[axis]);
    test::on_each_isa([&] {
      const auto output = run_node(input, [&](mr::graph& graph, auto x) {
        return graph.softmax(x, static_cast<std::int64_t>(axis));
      });
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < input.size(); i += 7) {
        double sum = 0;
        for (std::size_t j = 0; j < length; ++j)
          sum += std::exp(input.flat(i + (j - i / stride % length) * stride));
        if (!is_close(output.flat(i), std::exp(input.flat(i)) / sum)) ++wrong;
      }
      CHECK(wrong == 0);
    });
  }
}
