#include "conv/reference.hpp"
#include "millrace/conv/detail/nhwc/product_layer.hpp"
#include "support/allocations.hpp"
#include "support/guarded.hpp"

namespace {

using mr::kernel_kind;
using test::nhwc_place;

test::conv_case with_zero_inputs(test::conv_case given, double share) {
  mr::random_stream random{7};
  given.input = test::random_tensor(random, given.input.shape(), share);
  return given;
}

// Runs a layer on a slice of a wider input, with the tensors against guard pages. Any residual is
// the output itself, and the epilogue clamps and then halves.
template <class Run>
void check_channels_last(const test::conv_case& given, const test::reference& exact,
                         const mr::detail::nhwc_layer& layer, const Run& run) {
  const mr::detail::call_geometry sizes{layer.geometry(), given.input.shape()};
  const test::shape4 shape = given.output_shape();
  const std::size_t gap = layer.takes_nchw() ? 0 : given.input.size() % 3;
  const std::size_t pitch = sizes.in.channels + gap;
  const auto halve = [](const mr::detail::output_block& block) {
    for (std::size_t row = 0; row < block.channels.count; ++row) {
      for (float& value : std::span{block.first + row * block.step, block.count}) value /= 2;
    }
  };
  const auto residual = [&](std::size_t i) {
    return !layer.is_depthwise() ? static_cast<float>(i % 5) : 0;
  };
  test::tensor4 first;
  for (const auto side : {test::guard::before, test::guard::after}) {
    const test::guarded<float> input{sizes.in.images * sizes.in.plane() * pitch - gap, side};
    const test::guarded<float> output{sizes.out.size(), side};
    std::ranges::fill(input.values(), std::nanf(""));
    for (std::size_t i = 0; i < given.input.size(); ++i)
      input.data()[layer.takes_nchw() ? i : nhwc_place(given.input.shape(), i, pitch)] =
          given.input.flat(i);
    for (std::size_t i = 0; i < sizes.out.size(); ++i)
      output.data()[nhwc_place(shape, i, shape[1])] = residual(i);

    const mr::thread_pool threads{side == test::guard::before ? 1U : 3U};
    run(sizes,
        mr::detail::nhwc_buffers{
            {input.data(), !layer.is_depthwise() ? output.data() : nullptr, output.data()}, pitch},
        mr::detail::activation{.low = -2, .rewrite = halve, .rewrites_anything = true}, threads);
    auto result = test::tensor4::from_shape(shape);
    for (std::size_t i = 0; i < result.size(); ++i)
      result.flat(i) = output.data()[nhwc_place(shape, i, shape[1])];
    CHECK(exact.mismatches(result, [&](double sum, std::size_t i) {
      return std::max(sum + residual(i), -2.0) / 2;
    }) == 0);
    if (side == test::guard::before) first = result;
    CHECK((result.storage() == first.storage()));
  }
}

// With every kernel that suits the case.
void check_products(const test::conv_case& given) {
  INFO(given.text());
  const test::reference exact{given};
  const mr::detail::layer_geometry geometry{given.weights.shape(), given.options};
  test::on_each_isa([&] {
    const auto facts = mr::detail::facts_of(mr::active_isa());
    const mr::detail::nhwc_product_layer layer{geometry, given.weights.data(), given.bias.storage(),
                                               facts};
    std::vector kernels{kernel_kind::dense};
    if (suits_sparse_input(geometry, facts)) kernels.push_back(kernel_kind::sparse_input);
    if (mr::detail::winograd::suits(geometry, facts)) kernels.push_back(kernel_kind::winograd);
    for (const kernel_kind kernel : kernels) {
      INFO(mr::to_string(kernel));
      check_channels_last(given, kernel == kernel_kind::winograd ? exact.for_winograd() : exact,
                          layer, [&](const auto&... call) { layer.run(kernel, call...); });
    }
  });
}

}

TEST_CASE("channels-last products of random shapes equal the reference on any number of threads") {
  for (std::uint64_t seed = 0; seed < 120; ++seed) check_products(test::random_case(seed));
}

TEST_CASE("Winograd equals the reference at any size, padding and number of channels") {
  mr::random_stream random{8};
  for (std::size_t trial = 0; trial < 24; ++trial) {
    const std::size_t channels = 16 + random.below(20);
    const auto padding = [&] { return random.below(random.chance(0.9) ? 3 : 9); };
    check_products(
        test::make_case({1 + random.below(3), channels, 3 + random.below(9), 3 + random.below(12)},
                        {1 + random.below(70), channels, 3, 3},
                        {.padding = {padding(), padding(), padding(), padding()}}, 0));
  }
  check_products(test::make_case({1, 16, 41, 38}, {5, 16, 3, 3}, {.padding = 1}, 0));
}

TEST_CASE("skipping zero inputs equals the reference, in whole and partial masks and strips") {
  using test::make_case;
  for (const double zeros : {0.0, 0.6, 0.99}) {
    for (const test::conv_case& given : {
             make_case({1, 64, 17, 16}, {128, 64, 1, 1}, {}, 0),
             make_case({2, 112, 3, 3}, {275, 112, 1, 1}, {.stride = 2}, 0),
             make_case({1, 48, 5, 4}, {144, 48, 3, 3}, {.padding = 2, .dilation = 2}, 0),
             make_case({1, 1200, 1, 1}, {260, 1200, 1, 1}, {}, 0),
         }) {
      check_products(with_zero_inputs(given, zeros));
    }
  }
}

TEST_CASE("channels-last depthwise layers equal the reference") {
  mr::random_stream random{9};
  for (std::size_t trial = 0; trial < 60; ++trial) {
    const std::size_t channels = 16 + random.below(20);
    const std::size_t taps = 3 + trial % 3 * 2;
    const std::size_t stride = 1 + trial % 2;
    const std::size_t dilation = stride == 1 ? 1 + random.below(3) : 1;
    const auto padding = [&] {
      return (taps / 2 + random.below(random.chance(0.8) ? 1 : 12)) * dilation;
    };
    const auto given =
        test::make_case({1 + random.below(2), channels, 1 + random.below(8), 1 + random.below(30)},
                        {channels, 1, taps - random.below(3), taps},
                        {.stride = {1 + random.below(3), stride},
                         .padding = {padding(), padding(), padding(), padding()},
                         .dilation = dilation,
                         .groups = channels},
                        0);
    INFO(given.text());
    const test::reference exact{given};
    test::on_each_isa([&] {
      const auto layer = mr::detail::pack_nhwc_layer({given.weights.shape(), given.options},
                                                     given.weights.data(), given.bias.storage());
      REQUIRE(layer->is_depthwise());
      check_channels_last(given, exact, *layer, [&](const auto&... call) { layer->run(call...); });
    });
  }
}

TEST_CASE("conv2d uses Winograd from NCHW, in bands or batches, with its residual and epilogue") {
  for (const test::conv_case& given :
       {test::make_case({1, 48, 50, 41}, {48, 48, 3, 3}, {.padding = {1, 0, 30, 2}}, 0),
        test::make_case({9, 49, 12, 11}, {50, 49, 3, 3}, {.padding = 1}, 0)}) {
    INFO(given.text());
    const test::reference exact = test::reference{given}.for_winograd();
    const test::shape4 shape = given.output_shape();
    const auto divide = [](float value, std::size_t channel) {
      return value / static_cast<float>(channel + 1);
    };
    test::on_each_isa([&] {
      const mr::conv2d layer{given.weights, given.bias, given.options, divide, mr::serial{}};
      CHECK(layer.plan(given.input.shape()).kernel == kernel_kind::winograd);
      test::tensor4 output(shape, 3.0F);
      layer(given.input, output, output);
      CHECK(exact.mismatches(output, [&](double sum, std::size_t i) {
        return (sum + 3) / static_cast<double>(i / (shape[2] * shape[3]) % shape[1] + 1);
      }) == 0);
      test::tensor4 shared = output;
      CHECK(test::allocations_during([&] { layer(given.input, shared); }) == 0);
      shared.fill(3);
      mr::conv2d{given.weights, given.bias, given.options, divide, mr::thread_pool{5}}(
          given.input, shared, shared);
      CHECK((shared.storage() == output.storage()));
    });
  }
}

TEST_CASE("conv2d skips the zeros of the input that it is given, and its plan counts them") {
  const auto full =
      test::make_case({1, 128, 15, 15}, {128, 128, 3, 3}, {.stride = 2, .padding = 1}, 0);
  const auto given = with_zero_inputs(full, 0.8);
  const test::reference exact{given};
  const auto zeros = static_cast<double>(std::ranges::count(given.input.storage(), 0.0F));
  test::on_each_isa([&] {
    const mr::conv2d layer{given.weights, given.bias, given.options};
    CHECK(layer.plan(full.input).kernel == kernel_kind::dense);
    CHECK(layer.plan(given.input).kernel == kernel_kind::sparse_input);
    CHECK(layer.plan(given.input).input_sparsity == zeros / (128 * 225));
    CHECK(!layer.plan(given.input.shape()).input_sparsity);
    CHECK(exact.mismatches(layer(given.input)) == 0);
  });
}

TEST_CASE("what is not finite reaches just the outputs that it does in a plain sum") {
  const auto kinds_of = [](const test::tensor4& output) {
    std::string kinds;
    for (const float value : output.storage())
      kinds += std::isnan(value) ? 'n' : std::isinf(value) ? 'i' : '.';
    return kinds;
  };
  auto bad_input = test::make_case({1, 64, 12, 13}, {64, 64, 3, 3}, {.padding = 1}, 0);
  bad_input.input(0, 5, 5, 6) = std::nanf("");
  bad_input.input(0, 63, 11, 0) = std::numeric_limits<float>::infinity();
  auto bad_weight = with_zero_inputs(test::make_case({1, 128, 4, 4}, {128, 128, 3, 3}, {}, 0), 0.9);
  bad_weight.weights(3, 4, 1, 1) = std::numeric_limits<float>::infinity();
  test::on_each_isa([&] {
    CHECK(mr::conv2d{bad_input.weights, bad_input.options}.plan(bad_input.input).kernel ==
          kernel_kind::winograd);
    for (const test::conv_case* given : {&bad_input, &bad_weight}) {
      CHECK(kinds_of(mr::conv2d{given->weights, given->options}(given->input)) ==
            kinds_of(mr::conv2d{given->weights, given->options, mr::dense{}}(given->input)));
    }
  });
}
