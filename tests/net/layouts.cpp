#include "conv/reference.hpp"
#include "millrace/net.hpp"

namespace {

// Adds convolutions to a graph, with random weights of which a share are zero.
auto conv_adder(mr::graph& graph, mr::random_stream& random, double zeros) {
  return [&graph, &random, zeros](mr::graph::value x, const test::shape4& shape,
                                  const mr::conv_options& options = {}) {
    test::tensor4 weights = test::random_tensor(random, shape, zeros);
    for (float& weight : weights.storage())
      weight *= 2 / std::sqrt(static_cast<float>(shape[1] * shape[2] * shape[3]));
    return graph.conv(x, weights, test::random_tensor<1>(random, {shape[0]}), options);
  };
}

// A stem, pools, a residual block, an inverted one with a gate, a concatenation and a classifier.
mr::graph mixed_blocks(double zeros, double classifier_zeros) {
  mr::random_stream random{11};
  mr::graph graph{{mr::varying, 3, mr::varying, mr::varying}};
  const auto conv = conv_adder(graph, random, zeros);
  auto x = graph.relu(conv(mr::graph::input(), {64, 3, 5, 5}, {.stride = 2, .padding = 2}));
  x = graph.max_pool(x, {.size = 3, .stride = 2, .padding = 1});
  x = graph.relu(graph.add(conv(x, {64, 64, 3, 3}, {.padding = 1}), x));
  auto wide = graph.silu(conv(x, {136, 64, 1, 1}));
  wide =
      graph.hard_swish(graph.add(conv(wide, {136, 1, 5, 5}, {.padding = 2, .groups = 136}), wide));
  wide =
      graph.multiply(wide, graph.sigmoid(conv(graph.global_average_pool(wide), {136, 136, 1, 1})));
  x = graph.average_pool(graph.concat({x, conv(wide, {24, 136, 1, 1})}, 1),
                         {.size = 3, .stride = 2, .padding = 1});
  graph.add_output(x);
  graph.add_output(graph.linear(graph.flatten(graph.global_average_pool(x)),
                                test::random_tensor<2>(random, {200, 88}, classifier_zeros),
                                test::random_tensor<1>(random, {200})));
  return graph;
}

enum class extra_step { none, depthwise, concat, average_pool };

// A stem, a pool, a bottleneck with a SiLU, and a classifier, calibrated on `input`.
mr::graph int8_blocks(const test::tensor4& input, double zeros, extra_step extra = {}) {
  mr::random_stream random{13};
  mr::graph graph{{mr::varying, 3, mr::varying, mr::varying}};
  const auto conv = conv_adder(graph, random, zeros);
  auto x = conv(mr::graph::input(), {126, 3, 5, 5}, {.stride = 2, .padding = 2});
  x = graph.max_pool(x, {.size = 3, .stride = 2, .padding = 1});
  auto y = graph.silu(conv(graph.relu(conv(x, {32, 126, 1, 1})), {64, 32, 3, 3}, {.padding = 1}));
  if (extra == extra_step::depthwise) y = conv(y, {64, 1, 3, 3}, {.padding = 1, .groups = 64});
  if (extra == extra_step::concat)
    y = graph.concat({conv(y, {32, 64, 1, 1}), conv(y, {32, 64, 1, 1})}, 1);
  if (extra == extra_step::average_pool)
    y = graph.average_pool(y, {.size = 3, .stride = 1, .padding = 1});
  x = graph.relu(graph.add(conv(y, {126, 64, 1, 1}), x));
  graph.add_output(graph.linear(graph.flatten(graph.global_average_pool(x)),
                                test::random_tensor<2>(random, {190, 126}, zeros),
                                test::random_tensor<1>(random, {190})));
  return mr::quantize(graph, std::vector{input});
}

// A letter for each layer: L if it is channels-last, and otherwise F.
std::string layouts_of(const std::vector<mr::layer_profile>& steps) {
  std::string layouts;
  for (const mr::layer_profile& step : steps) {
    if (step.plan) layouts += step.plan->channels_last ? 'L' : 'F';
  }
  return layouts;
}

}

TEST_CASE("an unpruned network runs channels-last, with the results of NCHW's plain sums") {
  mr::random_stream random{12};
  const auto input = test::random_tensor(random, {2, 3, 45, 54});
  const mr::graph graph = mixed_blocks(0, 0);
  test::on_each_isa([&] {
    const auto outputs_of = [&](const auto& net) {
      std::vector<mr::dynamic_tensor<float>> outputs;
      net(input, outputs);
      return outputs;
    };
    const mr::network net{graph, {}, mr::serial{}};
    const auto outputs = outputs_of(net);
    const auto plain = outputs_of(mr::network{graph, {}, mr::dense{}});
    const auto shared = outputs_of(mr::network{graph, {}, mr::thread_pool{3}});
    for (std::size_t i = 0; i < 2; ++i) {
      CHECK(std::ranges::equal(outputs[i].storage(), plain[i].storage(),
                               [](float a, float b) { return std::abs(a - b) < 1e-4F; }));
      CHECK((outputs[i].storage() == shared[i].storage()));
    }
    const auto steps = net.profile(input, 1);
    CHECK(layouts_of(steps) == "LLLLLLL");
    CHECK(std::ranges::count(steps, "Copy", &mr::layer_profile::operation) == 1);  // An output's.
    CHECK(steps[0].plan->input_sparsity == 0);
    CHECK(steps[2].plan->kernel == mr::kernel_kind::winograd);
    CHECK(*steps[3].plan->input_sparsity > 0.1);
  });
}

TEST_CASE("a pruned network stays NCHW, and so does one pruned layer of an unpruned network") {
  const test::tensor4 input({1, 3, 56, 56}, 1.0F);
  test::on_each_isa([&] {
    CHECK(layouts_of(mr::network{mixed_blocks(0.9, 0.9)}.profile(input, 0)) == "FFFFFFF");
    CHECK(layouts_of(mr::network{mixed_blocks(0, 0.95)}.profile(input, 0)) == "LLLLLLF");
  });
}

TEST_CASE("an unpruned int8 network runs channels-last, with the very bits of NCHW") {
  mr::random_stream random{14};
  const auto input = test::random_tensor(random, {2, 3, 21, 26});
  const auto output_of = [&](const auto& net) {
    mr::dynamic_tensor<float> output;
    net(input, output);
    return output;
  };
  for (const extra_step extra : {extra_step::none, extra_step::depthwise, extra_step::concat}) {
    const mr::graph graph = int8_blocks(input, 0, extra);
    const auto plain = output_of(mr::network{graph, {}, mr::dense{}});
    test::on_each_isa([&] {
      test::with_and_without_dot_product([&] {
        const mr::network net{graph, {}, mr::thread_pool{3}};
        CHECK((output_of(net).storage() == plain.storage()));
        const auto steps = net.profile(input, 0);
        CHECK(layouts_of(steps) == std::string(5 + static_cast<std::size_t>(extra), 'L'));
        CHECK(std::ranges::count(steps, "Copy", &mr::layer_profile::operation) ==
              1);  // The input's.
      });
    });
  }
}

TEST_CASE("an int8 network stays NCHW if it is pruned, or has a step that cannot follow") {
  mr::random_stream random{15};
  const auto input = test::random_tensor(random, {1, 3, 16, 16});
  const auto layouts = [&](double zeros, extra_step extra) {
    return layouts_of(mr::network{int8_blocks(input, zeros, extra)}.profile(input, 0));
  };
  // The classifier has one pixel, which is in both layouts.
  CHECK(layouts(0.97, extra_step::none) == "FFFFL");
  CHECK(layouts(0, extra_step::average_pool) == "FFFFL");
}
