#include <atomic>
#include <latch>
#include <optional>
#include <thread>

#include "conv/reference.hpp"
#include "millrace/net.hpp"
#include "millrace/net/detail/plan/workspace.hpp"
#include "support/allocations.hpp"

namespace {

// A residual block with batch norm, then a classifier, and the same worked out layer by layer.
struct residual_model {
  test::conv_case first = test::make_case({1, 4, 1, 1}, {6, 4, 3, 3}, {.padding = 1}, 0.9, 1);
  test::conv_case second = test::make_case({1, 6, 1, 1}, {4, 6, 1, 1}, {}, 0, 2);
  mr::batch_norm norm{{2, 2, 2, 2}, {1, 1, 1, 1}, {3, 3, 3, 3}, {15, 15, 15, 15}, 1};
  mr::tensor<float, 2> classes{{1, 0, 0, 0}, {0, 0, -1, 2}};

  [[nodiscard]] mr::graph graph() const {
    mr::graph made{{mr::varying, 4, mr::varying, mr::varying}};
    const auto skip = made.leaky_relu(mr::graph::input(), 0.5F);
    auto x = made.relu(made.conv(skip, first.weights, first.bias, first.options));
    x = made.batch_norm(made.conv(x, second.weights, second.bias), norm);
    x = made.relu(made.add(skip, x));
    made.add_output(x, "features");
    made.add_output(
        made.linear(made.flatten(made.global_average_pool(x)), classes, test::tensor1{0, 10}),
        "logits");
    return made;
  }

  [[nodiscard]] test::tensor4 features(const test::tensor4& input) const {
    const test::tensor4 skip = xt::maximum(input, input / 2.0F);
    const auto hidden = mr::conv2d{first.weights, first.bias, first.options, mr::relu{}}(skip);
    return xt::maximum((mr::conv2d{second.weights, second.bias}(hidden)-3.0F) / 2.0F + 1.0F + skip,
                       0.0F);
  }
};

template <class A, class B>
bool nearly_equal(const A& a, const B& b) {
  return std::ranges::equal(a.shape(), b.shape()) &&
         std::ranges::equal(a.storage(), b.storage(),
                            [](float x, float y) { return std::abs(x - y) < 1e-5F; });
}

}

TEST_CASE("a network gives all its outputs, with batch norm folded and the rest fused") {
  const residual_model model;
  mr::random_stream random{1};
  const auto input = test::random_tensor(random, {2, 4, 5, 8});
  const test::tensor4 expected = model.features(input);
  const auto mean = [&](std::size_t channel) {
    return std::accumulate(&expected(1, channel, 0, 0), &expected(1, channel, 0, 0) + 40, 0.0) / 40;
  };
  test::on_each_isa([&] {
    const mr::network net{model.graph()};
    test::tensor4 features;
    mr::tensor<float, 2> logits;
    net(input, features, logits);
    CHECK(nearly_equal(features, expected));
    CHECK(logits(1, 1) == doctest::Approx(10 - mean(2) + 2 * mean(3)));
  });

  const mr::network net{model.graph()};
  CHECK(net.output_names() == std::vector<std::string>{"features", "logits"});
  std::string steps;
  for (const mr::layer_profile& layer : net.profile(input)) {
    if (layer.operation == "Copy") continue;
    steps += layer.operation + " ";
    CHECK(layer.seconds > 0);
  }
  CHECK(steps.starts_with("LeakyRelu Conv+Relu Conv+Add+Relu GlobalAveragePool Gemm"));
  CHECK(mr::network{model.graph(), {}, mr::dense{}}.profile(input, 0)[1].plan->kernel ==
        mr::kernel_kind::dense);
  CHECK(mr::network{model.graph(), {}, mr::sparse{}}.profile(input, 0)[1].plan->kernel ==
        mr::kernel_kind::sparse);
}

TEST_CASE("a value that is read again is neither fused away nor overwritten") {
  const auto given = test::make_case({1, 3, 9, 9}, {3, 3, 3, 3}, {.padding = 1}, 0);
  mr::graph graph{{1, 3, 9, 9}};
  const auto x = graph.relu(mr::graph::input());
  const auto sum =
      graph.add(graph.conv(x, given.weights, given.options), x);  // x is read twice at once.
  const auto y = graph.conv(sum, given.weights, given.options);
  const mr::batch_norm doubling{{2, 2, 2}, {0, 0, 0}, {0, 0, 0}, {1, 1, 1}, 0};
  graph.add_output(
      graph.concat({graph.relu(y), graph.batch_norm(y, doubling), y, mr::graph::input()}, 0));

  const mr::conv2d conv{given.weights, given.options};
  const test::tensor4 rectified = xt::maximum(given.input, 0.0F);
  const test::tensor4 last = conv(conv(rectified) + rectified);
  auto expected = test::tensor4::from_shape({4, 3, 9, 9});
  float* next = expected.data();
  for (const auto& part :
       {test::tensor4{xt::maximum(last, 0.0F)}, test::tensor4{last * 2.0F}, last, given.input}) {
    next = std::copy_n(part.data(), part.size(), next);
  }
  CHECK(nearly_equal(mr::network{graph}(given.input), expected));
}

TEST_CASE("buffers that are alive together never overlap, and dead ones are reused") {
  mr::random_stream random{5};
  std::vector<mr::detail::buffer_need> buffers(300);
  for (std::size_t step = 0; step < buffers.size(); ++step)
    buffers[step] = {random.below(1000), step, step + random.below(5)};
  CHECK(mr::detail::lay_out(buffers) <= 10 * 1024);
  std::size_t overlaps = 0;
  for (const auto& a : buffers) {
    for (std::size_t later = a.first_step + 1; later <= a.last_step && later < buffers.size();
         ++later) {
      const auto& b = buffers[later];
      if (a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes) ++overlaps;
    }
  }
  CHECK(overlaps == 0);
}

TEST_CASE("a network serves inputs of changing size from several threads, without allocating") {
  const residual_model model;
  const mr::network net{model.graph(), {}, mr::thread_pool{3}};
  std::atomic<int> right{0};
  {
    std::vector<std::jthread> callers;
    callers.reserve(4);
    for (std::uint64_t caller = 0; caller < 4; ++caller) {
      callers.emplace_back([&, random = mr::random_stream{caller}]() mutable {
        std::vector<mr::dynamic_tensor<float>> outputs;
        for (int call = 0; call < 25; ++call) {
          const auto input = test::random_tensor(
              random, {random.below(4), 4, 1 + random.below(9), 1 + random.below(9)});
          net(input, outputs);
          right += nearly_equal(outputs[0], model.features(input)) ? 1 : 0;
        }
      });
    }
  }
  CHECK(right == 100);

  const test::tensor4 input({3, 4, 70, 70}, 1.0F);
  test::tensor4 features;
  mr::dynamic_tensor<float> logits;
  net(input, features, logits);
  CHECK(test::allocations_during([&] { net(input, features, logits); }) == 0);
}

TEST_CASE("a graph that does not fit together is refused when the network is made") {
  const test::tensor4 weights({2, 5, 1, 1}, 1.0F);
  mr::graph graph{{mr::varying, 3, 8, 8}};
  const auto load = [&] { const mr::network net{graph}; };
  test::check_error(mr::errc::invalid_argument, {"no output"}, load);
  test::check_error(mr::errc::invalid_argument, {"another graph"},
                    [&] { graph.relu(mr::graph::value{9}); });
  graph.add_output(graph.conv(mr::graph::input(), weights));
  test::check_error(mr::errc::mismatch, {"Conv_0", "3 channels", "take 5"}, load);

  graph = mr::graph{{1, 5, 8, 8}};
  graph.add_output(graph.conv(mr::graph::input(), weights, {.padding = 100000}));
  test::check_error(mr::errc::limit_exceeded, {"Conv_0", "max_tensor_bytes"}, load);
}

TEST_CASE("an empty constant cannot claim extents that are past the limit") {
  mr::graph graph{{1}};
  const auto empty = graph.constant(test::tensor4::from_shape({0, 1, 1, 1U << 20U}));
  graph.add_output(graph.global_average_pool(empty));
  test::check_error(mr::errc::limit_exceeded, {"(0, 1, 1, 1048576)", "max_tensor_bytes"}, [&] {
    const mr::network net{graph, {.max_tensor_bytes = 1024}};
  });
}

TEST_CASE("inputs and outputs that do not fit the network are refused") {
  mr::graph graph{{1, 3, mr::varying, 2}};
  graph.add_output(graph.flatten(mr::graph::input()));
  const mr::network net{graph};
  test::tensor4 input({2, 3, 2, 2}, 0.0F);
  test::tensor4 wrong_rank;
  test::check_error(mr::errc::mismatch, {"(2, 3, 2, 2)", "(1, 3, any, 2)", "dynamic batch"},
                    [&] { net(input, wrong_rank); });
  input = test::tensor4({1, 3, 2, 2}, 0.0F);
  test::check_error(mr::errc::mismatch, {"output", "(1, 12)"}, [&] { net(input, wrong_rank); });
  test::check_error(mr::errc::mismatch, {"1 outputs, not 2"},
                    [&] { net(input, wrong_rank, wrong_rank); });
}

TEST_CASE("a network takes several inputs, of floats or integers") {
  mr::graph graph{{mr::varying}};
  graph.add_output(
      graph.multiply(mr::graph::input(), graph.add_input({"gain", mr::element_kind::real, {1}})));
  const mr::network net{graph};
  CHECK(net.inputs()[1].name == "gain");
  const test::tensor1 values{1, 2, 3};
  test::tensor1 product;
  net.run({values + 1.0F, mr::tensor<std::int64_t, 1>{10}}, product);
  CHECK(nearly_equal(product, test::tensor1{20, 30, 40}));
  test::check_error(mr::errc::mismatch, {"2 inputs (input, gain), not 1"},
                    [&] { net(values, product); });
}

TEST_CASE("pruning a graph leaves its first and its depthwise convolutions dense") {
  mr::random_stream random{2};
  mr::graph graph{{1, 4, 6, 6}};
  auto x = graph.conv(mr::graph::input(), test::random_tensor(random, {4, 4, 1, 1}));
  x = graph.conv(x, test::random_tensor(random, {4, 1, 3, 3}), {.groups = 4});
  graph.add_output(graph.conv(x, test::random_tensor(random, {5, 4, 1, 1})));
  const mr::graph before = graph;
  mr::prune(graph, 0.75);
  const auto zeros = [](const mr::graph& given) {
    std::vector<double> shares;
    for (const auto& step : mr::network{given}.profile(test::tensor4({1, 4, 6, 6}, 0.0F), 0)) {
      if (step.plan) shares.push_back(step.plan->sparsity);
    }
    return shares;
  };
  CHECK(zeros(graph) == std::vector{0.0, 0.0, 0.75});
  CHECK(zeros(before) == std::vector{0.0, 0.0, 0.0});
  test::check_error(mr::errc::invalid_argument, {"from 0 to 1"}, [&] { graph.prune(2); });
}

TEST_CASE("suppression keeps the best of each cluster of one label") {
  const mr::detection best{0, 0, 10, 10, 0.9F, 0};
  const mr::detection overlapping{2, 0, 12, 10, 0.8F, 0};
  const mr::detection beyond{5, 0, 15, 10, 0.7F, 0};  // It overlaps only the one that goes.
  const mr::detection other{0, 0, 10, 10, 0.6F, 1};
  const std::vector<mr::detection> all{
      other, beyond, {0, 0, 1, 1, std::nanf(""), 0}, overlapping, {50, 50, 60, 60, 0.1F, 0}, best};
  CHECK(mr::intersection_over_union(best, overlapping) == doctest::Approx(80.0 / 120));
  CHECK(mr::non_max_suppression(all) == std::vector{best, beyond, other});
  CHECK(mr::non_max_suppression(all, {.by_label = false}) == std::vector{best, beyond});
  CHECK(mr::non_max_suppression(all, {.max_detections = 1}) == std::vector{best});
}

TEST_CASE("the memory of a large call goes with the network, or after a run of small calls") {
  mr::graph graph{{mr::varying}};
  graph.add_output(graph.relu(mr::graph::input()));
  std::optional<mr::network<>> net{std::in_place, graph};
  net.emplace(graph);  // Frees what earlier tests left, but for blocks under 1 MiB.
  const test::tensor1 large(std::array<std::size_t, 1>{69U << 18U}, 1.0F);
  const std::size_t before = test::allocated_bytes();
  const auto kept_megabytes = [&] {
    return (std::max(test::allocated_bytes(), before) - before) >> 20U;
  };
  // With no calls, a profile takes the memory and computes nothing.
  const auto reserve = [&] { return net->profile(large, 0).size(); };

  reserve();
  CHECK(kept_megabytes() >= 68);
  for (int call = 0; call < 16; ++call) CHECK((*net)(test::tensor1{-1, 2}).flat(1) == 2);
  CHECK(kept_megabytes() == 0);

  std::latch has_run{1};
  std::latch may_end{1};
  const std::jthread other{[&] {
    reserve();
    has_run.count_down();
    may_end.wait();
  }};
  has_run.wait();
  reserve();
  CHECK(kept_megabytes() >= 2 * 68);
  net.reset();
  CHECK(kept_megabytes() == 0);
  may_end.count_down();
}
