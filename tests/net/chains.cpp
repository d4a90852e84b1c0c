#include "conv/reference.hpp"
#include "millrace/net.hpp"

TEST_CASE("layers that run depth first give the results of a layer at a time, on any threads") {
  mr::random_stream random{13};
  for (std::size_t trial = 0; trial < 8; ++trial) {
    // Tall images, which are cut into bands, and then many small ones, which are taken together.
    const bool is_tall = trial < 6;
    const std::size_t taps = 3 + trial % 3 * 2;
    const std::size_t stride = 1 + trial % 2;
    const std::size_t side = is_tall ? 20 + trial : 6;
    const std::size_t floats = mr::detail::machine_caches().l2 / sizeof(float);
    const auto input = test::random_tensor(random, {is_tall ? 1 + trial % 2 : floats / 5000, 16,
                                                    is_tall ? floats / 3000 + trial : side, side});
    mr::graph graph{{mr::varying, 16, mr::varying, mr::varying}};
    const auto conv = [&](auto x, const test::shape4& shape, const mr::conv_options& options = {}) {
      return graph.conv(x, test::random_tensor(random, shape) / 4.0F,
                        test::random_tensor<1>(random, {shape[0]}), options);
    };
    // With no padding, a stride of 2 leaves the small images' last row under no window.
    const std::size_t above = stride == 1 ? taps / 2 : random.below(is_tall ? 12 : 1);
    auto x = graph.silu(conv(mr::graph::input(), {136, 16, 1, 1}));
    x = graph.relu(
        conv(x, {136, 1, taps, taps},
             {.stride = stride, .padding = {above, taps / 2, above, taps / 2}, .groups = 136}));
    x = conv(x, {16, 136, 1, 1});
    graph.add_output(stride == 1 ? graph.add(x, mr::graph::input()) : x);

    const mr::network net{graph, {}, mr::serial{}};
    std::vector<mr::network_output> outputs;
    std::size_t steps = 0;
    net.run({input}, outputs, [&] { ++steps; });
    CHECK(steps < net.profile(input, 0).size());
    const auto chained = net(input);
    CHECK(std::ranges::equal(chained.storage(),
                             mr::network{graph, {}, mr::dense{}}(input).storage(),
                             [](float a, float b) { return std::abs(a - b) < 1e-4F; }));
    CHECK((mr::network{graph, {}, mr::thread_pool{3}}(input).storage() == chained.storage()));
  }
}
