#include <atomic>
#include <thread>

#include "conv/reference.hpp"
#include "support/allocations.hpp"
#include "support/xtensor.hpp"

namespace {

// One case for each way to the output: whole vectors, a partial one, shared tiles, depthwise.
std::vector<test::conv_case> delivery_cases() {
  return {test::make_case({2, 150, 8, 16}, {7, 150, 1, 1}, {}, 0.8),
          test::make_case({1, 5, 13, 11}, {6, 5, 3, 3}, {.padding = 1}, 0.5),
          test::make_case({5, 4, 3, 3}, {6, 2, 2, 2}, {.groups = 2}, 0.5),
          test::make_case({2, 3, 9, 15}, {3, 1, 3, 3}, {.padding = 1, .groups = 3}, 0.2)};
}

struct backwards_executor {
  [[nodiscard]] static std::size_t concurrency() { return 3; }
  static void parallel_for(std::size_t count, const auto& task) {
    while (count-- > 0) task(count);
  }
};

static_assert(mr::epilogue<mr::relu> && !mr::epilogue<mr::serial> && !mr::conv_kernel<mr::relu>);

}

TEST_CASE("the residual is added before the clamp, also when it is the output itself") {
  for (const auto& given : delivery_cases()) {
    INFO(given.text());
    const test::reference exact{given};
    mr::random_stream random{2};
    const test::tensor4 residual = test::random_tensor(random, given.output_shape());
    const auto finish = [&](double sum, std::size_t i) {
      return std::clamp(sum + residual.flat(i), -0.5, 0.75);
    };
    test::on_each_kernel([&](auto kernel) {
      const mr::conv2d layer{given.weights, given.bias, given.options, mr::clamp{-0.5F, 0.75F},
                             kernel};
      test::tensor4 output;
      layer(given.input, residual, output);
      CHECK(exact.mismatches(output, finish) == 0);
      output = residual;
      layer(given.input, output, output);
      CHECK(exact.mismatches(output, finish) == 0);
    });
  }
}

TEST_CASE("ReLU and a user's epilogue, with or without the channel, apply once to each output") {
  for (const auto& given : delivery_cases()) {
    INFO(given.text());
    const test::reference exact{given};
    const test::shape4 shape = given.output_shape();
    const auto run = [&](const auto& epilogue) {
      return mr::conv2d{given.weights, given.bias, given.options, epilogue}(given.input);
    };
    test::on_each_isa([&] {
      CHECK(exact.mismatches(run(mr::relu{}),
                             [](double sum, std::size_t) { return std::max(sum, 0.0); }) == 0);
      CHECK(exact.mismatches(run([](float value) { return value / 2; }),
                             [](double sum, std::size_t) { return sum / 2; }) == 0);
      CHECK(exact.mismatches(run([](float value, std::size_t channel) {
                               return value / static_cast<float>(channel + 2);
                             }),
                             [&](double sum, std::size_t i) {
                               return sum /
                                      static_cast<double>(i / (shape[2] * shape[3]) % shape[1] + 2);
                             }) == 0);
    });
  }
}

TEST_CASE("any number of threads gives the bits of one thread") {
  auto cases = delivery_cases();
  cases.push_back(test::make_case({1, 64, 7, 7}, {1100, 64, 1, 1}, {}, 0.9));
  cases.push_back(test::make_case({3, 8, 40, 40}, {130, 8, 3, 3}, {.padding = 1}, 0));
  cases.push_back(test::make_case({1, 1, 300, 200}, {1, 1, 3, 3}, {.stride = 2}, 0));
  for (const auto& given : cases) {
    INFO(given.text());
    const auto run = [&](const auto& threads) {
      return mr::conv2d{given.weights, given.bias, given.options, threads}(given.input).storage();
    };
    const auto alone = run(mr::serial{});
    for (const std::size_t threads : {2U, 5U, 64U}) CHECK((run(mr::thread_pool{threads}) == alone));
    CHECK((run(backwards_executor{}) == alone));
  }
}

TEST_CASE("one image is shared among threads") {
  struct counting_executor {
    std::size_t* tasks;
    [[nodiscard]] static std::size_t concurrency() { return 8; }
    void parallel_for(std::size_t count, mr::detail::function_ref<void(std::size_t)> task) const {
      *tasks = count;
      mr::serial::parallel_for(count, task);
    }
  };
  for (const auto& given : {test::make_case({1, 4, 56, 56}, {8, 4, 1, 1}, {}, 0.9),
                            test::make_case({1, 4, 2, 2}, {1024, 4, 1, 1}, {}, 0.9)}) {
    std::size_t tasks = 0;
    static_cast<void>(mr::conv2d{given.weights, {}, counting_executor{&tasks}}(given.input));
    CHECK(tasks == 8);
  }
}

TEST_CASE("one layer serves inputs of changing size from several threads") {
  const auto first = test::make_case({1, 6, 9, 9}, {10, 6, 3, 3}, {.padding = 1}, 0.45);
  const mr::conv2d layer{first.weights, first.bias, first.options};
  std::atomic<int> right{0};
  {
    std::vector<std::jthread> callers;
    callers.reserve(4);
    for (std::uint64_t caller = 0; caller < 4; ++caller) {
      callers.emplace_back([&, given = first, random = mr::random_stream{caller}]() mutable {
        test::tensor4 output;
        for (int call = 0; call < 25; ++call) {
          given.input = test::random_tensor(
              random, {random.below(4), 6, 1 + random.below(20), 1 + random.below(20)});
          layer(given.input, output);
          right += test::reference{given}.mismatches(output) == 0 ? 1 : 0;
        }
      });
    }
  }
  CHECK(right == 100);
}

TEST_CASE("calls after the first allocate nothing") {
  for (const auto& given : delivery_cases()) {
    const mr::conv2d layer{given.weights, given.bias, given.options, mr::thread_pool{3},
                           [](float value) { return -value; }};
    auto output = layer(given.input);
    CHECK(test::allocations_during([&] {
            layer(given.input, output);
            layer(given.input, output, output);
          }) == 0);
  }
}

TEST_CASE("a layer's large scratch goes with the layer") {
  const auto given = test::make_case({1, 64, 4, 8002}, {64, 64, 3, 3}, {}, 0);
  // A few small buffers stay.
  const std::size_t limit = test::allocated_bytes() + (std::size_t{2} << 20U);
  {
    const mr::conv2d layer{given.weights, given.bias, given.options, mr::serial{}};
    CHECK(layer(given.input).size() == 64 * 2 * 8000);
    REQUIRE(test::allocated_bytes() > limit + (std::size_t{2} << 20U));
  }
  CHECK(test::allocated_bytes() < limit);
}

TEST_CASE("inputs may be lazy or strided expressions, and outputs may be views") {
  auto given = test::make_case({2, 3, 6, 6}, {4, 3, 3, 3}, {}, 0.5);
  given.bias.fill(0);
  const test::reference exact{given};
  const xt::xarray<float> reversed = xt::transpose(given.input);
  const mr::conv2d layer{given.weights * 1.0F};
  xt::xarray<float> output;
  layer(xt::transpose(reversed), output);
  CHECK(exact.mismatches(output) == 0);

  test::tensor4 larger({4, 4, 4, 4}, 7.0F);
  layer(given.input, xt::view(larger, xt::range(1, 3)));
  CHECK(exact.mismatches(test::tensor4{xt::view(larger, xt::range(1, 3))}) == 0);
  CHECK(larger(0, 3, 3, 3) == 7);
  CHECK(larger(3, 0, 0, 0) == 7);
}

TEST_CASE(
    "an infinity under a zero weight spreads on the dense kernel alone, and NaN survives ReLU") {
  test::tensor4 input({1, 2, 1, 35}, 1.0F);
  std::fill_n(&input(0, 1, 0, 0), 35, std::numeric_limits<float>::infinity());
  const test::tensor4 weights{{{{2}}, {{0}}}, {{{1}}, {{1}}}, {{{0}}, {{0}}}};
  test::on_each_kernel([&]<class Kernel>(Kernel kernel) {
    const auto output = mr::conv2d{weights, {}, kernel, mr::relu{}}(input);
    for (const std::size_t x : {0U, 34U}) {
      CHECK(std::isinf(output(0, 1, 0, x)));
      if constexpr (std::same_as<Kernel, mr::sparse>) {
        CHECK(output(0, 0, 0, x) == 2);
        CHECK(output(0, 2, 0, x) == 0);
      } else {
        CHECK(std::isnan(output(0, 0, 0, x)));
      }
    }
  });
}

TEST_CASE("a NaN reaches only the outputs whose window covers it") {
  for (const std::size_t groups : {1U, 2U}) {
    auto given =
        test::make_case({2, 2, 9, 9}, {2, 2 / groups, 3, 3}, {.padding = 1, .groups = groups}, 0);
    given.input(0, 1, 8, 8) = given.input(0, 1, 3, 0) = std::nanf("");
    test::on_each_kernel([&](auto kernel) {
      const auto output =
          mr::conv2d{given.weights, given.bias, given.options, kernel, mr::serial{}}(given.input);
      const auto spoiled =
          std::ranges::count_if(output.storage(), [](float value) { return std::isnan(value); });
      CHECK(spoiled == (4 + 6) * (groups == 1 ? 2 : 1));
    });
  }
}
