#include "conv/reference.hpp"
#include "millrace/conv/detail/layer.hpp"
#include "millrace/conv/detail/packed_layer.hpp"
#include "support/guarded.hpp"

namespace {

// With the tensors against guard pages, first at their starts and then at their ends.
void check_against_reference(const test::conv_case& given) {
  INFO(given.text());
  const test::reference exact{given};
  const test::shape4 shape = given.output_shape();
  test::on_each_kernel([&](auto kernel) {
    const mr::conv2d layer{given.weights, given.bias, given.options, kernel, mr::serial{}};
    for (const auto side : {test::guard::before, test::guard::after}) {
      const test::guarded<float> input{given.input.size(), side};
      const test::guarded<float> output{mr::detail::element_count(shape), side};
      std::ranges::copy(given.input.storage(), input.data());
      std::ranges::fill(output.values(), std::nanf(""));
      auto result = mr::as_tensor(output.data(), shape);
      layer(mr::as_tensor(input.data(), given.input.shape()), result);
      CHECK(exact.mismatches(result) == 0);
    }
  });
}

}

TEST_CASE("random shapes equal the reference, and stay inside the caller's buffers") {
  for (std::uint64_t seed = 0; seed < 400; ++seed) check_against_reference(test::random_case(seed));
}

TEST_CASE("shapes that need many blocks, bands, tiles or strips equal the reference") {
  using test::make_case;
  for (const test::conv_case& given : {
           make_case({2, 3, 40, 37}, {16, 3, 7, 7}, {.stride = 2, .padding = 3}, 0.9),
           make_case({1, 3, 35, 67}, {5, 3, 11, 11}, {.stride = 4, .padding = 2}, 0.5),
           make_case({1, 2, 1, 900}, {3, 2, 1, 700}, {.padding = {0, 5}}, 0.8),
           make_case({1, 40, 7, 7}, {1301, 40, 1, 1}, {}, 0.9),
           make_case({130, 700, 1, 1}, {9, 700, 1, 1}, {}, 0.7),
           make_case({1, 96, 14, 14}, {10, 96, 3, 3}, {.padding = 1}, 0.98),
           make_case({2, 2, 70, 150}, {2, 1, 3, 3}, {.padding = 1, .groups = 2}, 0.2),
           make_case({1, 2, 91, 131}, {2, 1, 5, 5}, {.stride = 2, .padding = 9, .groups = 2}, 0),
           make_case({1, 2, 3, 400}, {2, 1, 3, 3}, {.padding = {40, 1}, .groups = 2}, 0),
           make_case({1, 1, 1, 9000}, {1, 1, 1, 5}, {.dilation = 3}, 0),
           make_case({1, 1, 5, 5}, {1, 1, 3, 3}, {.padding = 100000, .dilation = 100000}, 0),
           make_case({1, 2, 5, 5}, {3, 2, 1, 1}, {.stride = std::size_t{1} << 24U}, 0),
       }) {
    check_against_reference(given);
  }
}

TEST_CASE("every number of rows that a tile can leave over equals the reference") {
  for (std::size_t rows = 1; rows <= 13; ++rows) {
    for (const std::size_t side : {1U, 9U}) {
      check_against_reference(test::make_case({1, 6, side, side}, {2 * rows, 3, 3, 3},
                                              {.padding = 1, .groups = 2}, 0.2));
    }
  }
}

TEST_CASE("3x3 depthwise layers equal the reference at every width, stride and padding") {
  mr::random_stream random{3};
  const auto padding = [&] { return random.below(random.chance(0.9) ? 3 : 40); };
  for (std::size_t width = 3; width < 70; ++width) {
    for (const std::size_t stride : {1U, 2U}) {
      const mr::conv_options options{
          .stride = stride, .padding = {padding(), padding(), padding(), padding()}, .groups = 2};
      check_against_reference(
          test::make_case({2, 2, 3 + random.below(6), width}, {2, 1, 3, 3}, options, 0.1));
    }
  }
}

TEST_CASE("an output larger than the last cache is right, however it is aligned") {
  const auto given = test::make_case({2, 5, 8, 12}, {7, 5, 3, 3}, {.padding = 1}, 0.7);
  const test::reference exact{given};
  const mr::detail::layer_geometry geometry{given.weights.shape(), given.options};
  auto facts = mr::detail::facts_of(mr::active_isa());
  facts.caches.l3 = 1024;
  const mr::detail::packed_layer layer{
      geometry, given.weights.data(), given.bias.storage(), std::nullopt, 2, facts};
  for (const std::size_t shift : {0U, 1U}) {
    mr::tensor<float, 1> memory({mr::detail::element_count(given.output_shape()) + 1}, 0.0F);
    auto output = mr::as_tensor(memory.data() + shift, given.output_shape());
    mr::detail::run_layer(layer, {geometry, given.input.shape()},
                          {.input = given.input.data(), .output = output.data()}, {},
                          mr::thread_pool{2});
    CHECK(exact.mismatches(output) == 0);
  }
}

TEST_CASE("empty rows give their bias, beside full ones") {
  auto given = test::make_case({1, 300, 6, 11}, {9, 300, 1, 1}, {}, 0);
  for (const std::size_t row : {0U, 3U, 4U, 8U})
    std::fill_n(&given.weights(row, 0, 0, 0), 300, 0.0F);
  check_against_reference(given);
}

TEST_CASE("the caches of other machines change the blocks and not the result") {
  const auto given = test::make_case({1, 70, 9, 12}, {200, 70, 3, 3}, {.padding = 1}, 0.8);
  const test::reference exact{given};
  const mr::detail::layer_geometry geometry{given.weights.shape(), given.options};
  std::size_t last_scratch = 0;
  for (const std::size_t l1 : {1U << 10U, 48U << 10U, 1U << 20U}) {
    auto facts = mr::detail::facts_of(mr::active_isa());
    facts.caches = {.l1 = l1, .l2 = 16 * l1};
    for (const auto kernel : {mr::kernel_kind::dense, mr::kernel_kind::sparse}) {
      const mr::detail::packed_layer layer{
          geometry, given.weights.data(), given.bias.storage(), kernel, 1, facts};
      const mr::detail::call_geometry sizes{geometry, given.input.shape()};
      auto output = test::tensor4::from_shape(given.output_shape());
      mr::detail::run_layer(layer, sizes, {.input = given.input.data(), .output = output.data()},
                            {}, mr::serial{});
      CHECK(exact.mismatches(output) == 0);
      if (kernel == mr::kernel_kind::dense) continue;
      CHECK(layer.plan(sizes, {}).scratch_bytes > last_scratch);
      last_scratch = layer.plan(sizes, {}).scratch_bytes;
    }
  }
}

TEST_CASE("square depthwise layers equal the reference in whole tiles and in parts of them") {
  mr::random_stream random{4};
  for (std::size_t trial = 0; trial < 120; ++trial) {
    const std::size_t taps = 3 + trial % 3 * 2;
    const auto padding = [&] { return random.chance(0.6) ? taps / 2 : random.below(taps); };
    const mr::conv_options options{.stride = 1 + trial % 2,
                                   .padding = {padding(), padding(), padding(), padding()},
                                   .groups = 3};
    check_against_reference(test::make_case(
        {2, 3, taps + random.below(30), taps + random.below(36)}, {3, 1, taps, taps}, options, 0));
  }
}

TEST_CASE("a last pixel that is alone in its vector equals the reference") {
  for (const std::size_t pixels : {1U, 17U, 49U, 65U}) {
    for (const std::size_t channels : {1U, 13U, 700U})
      check_against_reference(
          test::make_case({1, channels, 1, pixels}, {11, channels, 1, 1}, {}, 0));
  }
}
