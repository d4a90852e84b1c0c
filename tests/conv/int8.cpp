#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

#include "conv/reference.hpp"
#include "millrace/conv/detail/int8/nhwc/product_layer.hpp"
#include "support/allocations.hpp"
#include "support/guarded.hpp"

namespace {

template <class Level>
using levels4 = mr::tensor<Level, 4>;

// A third of them are the lowest or the highest.
template <class Level>
levels4<Level> random_levels(mr::random_stream& random, const test::shape4& shape) {
  auto made = levels4<Level>::from_shape(shape);
  for (Level& level : made.storage()) {
    const auto above =
        static_cast<int>(random.chance(0.33) ? 255 * random.below(2) : random.below(256));
    level = static_cast<Level>(above + std::numeric_limits<Level>::min());
  }
  return made;
}

// The shapes and zeros of a float case. Scales are powers of two, so that every result is exact.
template <class Level>
struct int8_case {
  int8_case(const test::conv_case& like, std::uint64_t seed)
      : options{like.options}, bias{like.bias} {
    mr::random_stream random{seed, 8};
    input = random_levels<Level>(random, like.input.shape());
    weights = random_levels<std::int8_t>(random, like.weights.shape());
    residual = random_levels<Level>(random, like.output_shape());
    for (std::size_t i = 0; i < weights.size(); ++i) {
      if (like.weights.flat(i) == 0) weights.flat(i) = 0;
    }
    const auto zero_points = random_levels<Level>(random, {3, 1, 1, 1});
    precision = {
        {0.5F, zero_points.flat(0)}, {256, zero_points.flat(1)}, {128, zero_points.flat(2)}};
    for (float& each : bias.storage()) {
      each = std::round(each * 4096);
      precision.weight_scales.push_back(random.chance(0.5) ? 2.0F : 4.0F);
    }
  }

  // Makes a share of the inputs zero, at the zero point that this CPU's dot product can skip.
  void rectify(double zeros) {
    const bool takes_signed = std::ranges::count(mr::supported_isas(), mr::isa::neon) != 0;
    precision.input.zero_point = std::numeric_limits<Level>::min() + (takes_signed ? 128 : 0);
    mr::random_stream random{10};
    for (Level& level : input.storage()) {
      if (random.chance(zeros))
        level = static_cast<Level>(precision.input.zero_point);
      else if (level == precision.input.zero_point)
        ++level;
    }
  }

  // Zeroes about that share of the weights, four input channels at a time, and all of row 1.
  void drop_k_groups(double zeros) {
    const auto [rows, channels, taps_y, taps_x] = weights.shape();
    const std::size_t taps = taps_y * taps_x;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::size_t row = i / taps / channels;
      mr::random_stream random{row, i / taps % channels / 4 * taps + i % taps};
      if (row == 1 || random.chance(zeros)) weights.flat(i) = 0;
    }
  }

  // The exact sum of each output, straight from the definition.
  [[nodiscard]] std::vector<std::int64_t> sums() const {
    std::vector<std::int64_t> all;
    const auto [images, outputs, height, width] = residual.shape();
    const auto [rows, channels, taps_y, taps_x] = weights.shape();
    for (std::size_t i = 0; i < images * outputs * height * width; ++i) {
      const std::size_t o = i / (height * width) % outputs;
      const Level* image =
          &input(i / (outputs * height * width), o / (rows / options.groups) * channels, 0, 0);
      std::int64_t& sum = all.emplace_back(0);
      for (std::size_t tap = 0; tap < taps_y * taps_x; ++tap) {
        const std::size_t y = i / width % height * options.stride.y +
                              tap / taps_x * options.dilation.y - options.padding.top;
        const std::size_t x =
            i % width * options.stride.x + tap % taps_x * options.dilation.x - options.padding.left;
        for (std::size_t c = 0; c < channels && y < input.shape(2) && x < input.shape(3); ++c) {
          sum +=
              std::int64_t{weights.flat((o * channels + c) * taps_y * taps_x + tap)} *
              (image[(c * input.shape(2) + y) * input.shape(3) + x] - precision.input.zero_point);
        }
      }
    }
    return all;
  }

  // `finish` takes each real result and its channel.
  template <class Finish>
  [[nodiscard]] levels4<Level> expected(bool adds, const Finish& finish) const {
    levels4<Level> result = residual;
    std::size_t i = 0;
    for (const std::int64_t sum : sums()) {
      const std::size_t o = i / (residual.shape(2) * residual.shape(3)) % bias.size();
      double real =
          static_cast<double>(sum) * precision.input.scale * precision.weight_scales[o] + bias(o);
      if (adds)
        real +=
            (residual.flat(i) - precision.residual.zero_point) * double{precision.residual.scale};
      const double level =
          std::nearbyint(finish(real, o) / precision.output.scale) + precision.output.zero_point;
      result.flat(i++) = static_cast<Level>(std::clamp<double>(
          level, std::numeric_limits<Level>::min(), std::numeric_limits<Level>::max()));
    }
    return result;
  }

  levels4<Level> input;
  levels4<std::int8_t> weights;
  levels4<Level> residual;
  mr::conv_options options;
  test::tensor1 bias;
  mr::quantized<Level> precision;
};

template <class Body>
void on_each_int8_kernel(const Body& body) {
  test::on_each_kernel(
      [&](auto kernel) { test::with_and_without_dot_product([&] { body(kernel); }); });
}

template <class A, class B>
bool same_levels(const A& a, const B& b) {
  return std::equal(a.data(), a.data() + a.size(), b.data(), b.data() + b.size());
}

template <class Level>
void check_int8_case(const test::conv_case& like, std::uint64_t seed) {
  INFO(like.text(), ", seed ", seed);
  const int8_case<Level> given{like, seed};
  const auto wanted = given.expected(
      seed % 3 == 0, [](double real, std::size_t) { return std::clamp(real, -20000.0, 1e9); });
  const test::guard side = seed % 4 < 2 ? test::guard::before : test::guard::after;
  const test::guarded<Level> from{given.input.size(), side};
  const test::guarded<Level> to{wanted.size(), side};
  std::copy_n(given.input.data(), given.input.size(), from.data());
  const auto input = mr::as_tensor(from.data(), given.input.shape());
  auto output = mr::as_tensor(to.data(), wanted.shape());
  on_each_int8_kernel([&](auto kernel) {
    const mr::conv2d layer{given.weights,           given.bias, given.options, given.precision,
                           mr::clamp{-20000, 1e9F}, kernel};
    std::copy_n(given.residual.data(), wanted.size(), to.data());
    seed % 3 == 0 ? layer(input, output, output) : layer(input, output);
    CHECK(same_levels(output, wanted));
  });
}

// On a slice of a wider input, with the tensors against guard pages. The seed picks whether there
// is a residual, an epilogue that negates, and weights beyond int8, as a zero point leaves them.
// The share `zeros` of what `kernel` skips is zero. Returns how often that kernel could run.
template <class Level>
int check_int8_channels_last(const test::conv_case& like, std::uint64_t seed,
                             mr::kernel_kind kernel, double zeros) {
  namespace detail = mr::detail;
  INFO(like.text(), ", seed ", seed);
  const bool adds = seed % 3 != 0;
  const bool negates = seed % 5 == 0;
  const bool is_beyond_int8 = seed % 7 == 0;
  int8_case<Level> given{like, seed};
  if (kernel == mr::kernel_kind::sparse_input) given.rectify(zeros);
  if (kernel == mr::kernel_kind::block_sparse) given.drop_k_groups(zeros);
  for (std::int8_t& weight : given.weights.storage())
    weight = static_cast<std::int8_t>(is_beyond_int8 ? weight & 127 : weight);
  detail::integer_weights weights = detail::weights_with_scales(
      given.weights.storage(), given.bias.size(), given.precision.weight_scales);
  if (is_beyond_int8) {
    for (std::int16_t& weight : weights.values) weight = static_cast<std::int16_t>(2 * weight);
    for (float& scale : weights.scales) scale /= 2;
  }
  const auto wanted = given.expected(adds, [&](double real, std::size_t) {
    return std::max(real, -20000.0) * (negates ? -1 : 1);
  });
  const auto negate = [](const detail::output_block& block) {
    for (std::size_t row = 0; row < block.channels.count; ++row) {
      for (float& value : std::span{block.first + row * block.step, block.count}) value = -value;
    }
  };
  detail::activation last_step{.low = -20000, .rewrites_anything = true};
  if (negates) last_step.rewrite.emplace(negate);
  const auto params = [](const mr::quantization& of) {
    return detail::quant_params{of, std::is_signed_v<Level>, "a tensor"};
  };
  const detail::call_geometry sizes{{given.weights.shape(), given.options}, given.input.shape()};
  const std::size_t gap = seed % 4 < 2 ? 0 : seed % 11;
  const std::size_t pitch = sizes.in.channels + gap;
  std::vector<Level> wanted_nhwc(wanted.size());
  for (std::size_t i = 0; i < wanted.size(); ++i)
    wanted_nhwc[test::nhwc_place(wanted.shape(), i, sizes.out.channels)] = wanted.flat(i);

  int runs = 0;
  for (const auto side : {test::guard::before, test::guard::after}) {
    const test::guarded<Level> input{sizes.in.images * sizes.in.plane() * pitch - gap, side};
    const test::guarded<Level> output{wanted.size(), side};
    std::ranges::fill(input.values(), Level{99});
    for (std::size_t i = 0; i < given.input.size(); ++i)
      input.data()[test::nhwc_place(given.input.shape(), i, pitch)] = given.input.flat(i);
    const mr::thread_pool threads{side == test::guard::before ? 1U : 3U};
    test::on_each_isa([&] {
      test::with_and_without_dot_product([&] {
        for (std::size_t i = 0; i < wanted.size(); ++i)
          output.data()[test::nhwc_place(wanted.shape(), i, sizes.out.channels)] =
              given.residual.flat(i);
        const detail::int8_buffers buffers{input.data(), adds ? output.data() : nullptr,
                                           output.data()};
        const detail::requantization requant{.residual = params(given.precision.residual),
                                             .output = params(given.precision.output)};
        if (detail::has_depthwise_shape(sizes)) {
          detail::pack_nhwc_layer(sizes, weights, given.bias.storage(),
                                  params(given.precision.input))
              ->run(sizes, buffers, pitch, last_step, requant, threads);
          CHECK(std::ranges::equal(output.values(), wanted_nhwc));
          return;
        }
        const detail::nhwc_int8_product_layer<> layer{sizes, weights, given.bias.storage(),
                                                      params(given.precision.input)};
        runs += layer.can_run(kernel) ? 1 : 0;
        layer.run(layer.can_run(kernel) ? kernel : mr::kernel_kind::dense, sizes, buffers, pitch,
                  last_step, requant, threads);
        CHECK(std::ranges::equal(output.values(), wanted_nhwc));
      });
    });
  }
  return runs;
}

}

TEST_CASE("channels-last int8 layers give the integer reference's bytes on any number of threads") {
  using test::make_case;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    (seed % 2 == 0
         ? check_int8_channels_last<std::uint8_t>
         : check_int8_channels_last<std::int8_t>)(test::random_case(seed), seed,
                                                  seed < 40 ? mr::kernel_kind::dense
                                                            : mr::kernel_kind::block_sparse,
                                                  0.5);
  }
  std::uint64_t seed = 0;
  for (const auto& like : {make_case({1, 8, 7, 7}, {150, 8, 3, 3}, {.padding = 1}, 0),
                           make_case({2, 36, 9, 8}, {64, 36, 1, 1}, {}, 0),
                           make_case({2, 24, 9, 6}, {140, 12, 2, 3},
                                     {.stride = 2, .padding = 2, .dilation = 2, .groups = 2}, 0),
                           make_case({1, 3, 19, 30}, {17, 3, 7, 7}, {.stride = 2, .padding = 3}, 0),
                           make_case({2, 3, 4, 2}, {9, 3, 2, 5}, {.padding = 6}, 0),
                           make_case({1, 1200, 1, 1}, {260, 1200, 1, 1}, {}, 0)}) {
    check_int8_channels_last<std::uint8_t>(like, ++seed, mr::kernel_kind::dense, 0);
    check_int8_channels_last<std::int8_t>(like, seed + 20, mr::kernel_kind::dense, 0);
  }
}

TEST_CASE("channels-last int8 layers write float32 after a float32 residual and an activation") {
  namespace detail = mr::detail;
  using test::make_case;
  const auto add_one = [](const detail::output_block& block) {
    for (std::size_t row = 0; row < block.channels.count; ++row) {
      for (float& value : std::span{block.first + row * block.step, block.count}) ++value;
    }
  };
  const detail::activation last_step{.low = -20000, .rewrite = add_one, .rewrites_anything = true};
  const mr::thread_pool threads{3};
  for (const auto& like :
       {make_case({2, 8, 5, 6}, {150, 8, 3, 3}, {.padding = 1}, 0),
        make_case({1, 64, 3, 3}, {256, 64, 1, 1}, {}, 0),
        make_case({1, 12, 7, 5}, {43, 12, 1, 1}, {}, 0),
        make_case({1, 70, 6, 6}, {70, 1, 3, 3}, {.padding = 1, .groups = 70}, 0)}) {
    INFO(like.text());
    int8_case<std::uint8_t> given{like, 1};
    given.rectify(0.5);
    given.drop_k_groups(0.3);
    const detail::call_geometry sizes{{given.weights.shape(), given.options}, given.input.shape()};
    std::vector<std::uint8_t> input(given.input.size());
    for (std::size_t i = 0; i < input.size(); ++i)
      input[test::nhwc_place(given.input.shape(), i, sizes.in.channels)] = given.input.flat(i);
    std::vector<float> residual(given.residual.size());
    std::vector<float> wanted(residual.size());
    std::size_t i = 0;
    std::ignore = given.expected(false, [&](double real, std::size_t) {
      const std::size_t place = test::nhwc_place(given.residual.shape(), i, sizes.out.channels);
      residual[place] = given.residual.flat(i++);
      wanted[place] = std::max(static_cast<float>(real) + residual[place], -20000.0F) + 1;
      return real;
    });
    const auto weights = detail::weights_with_scales(given.weights.storage(), given.bias.size(),
                                                     given.precision.weight_scales);
    const detail::quant_params params{given.precision.input, false, "the input"};
    const test::guarded<float> output{wanted.size(), test::guard::after};
    const auto check = [&](const auto& layer, auto... kernel) {
      std::ranges::copy(residual, output.data());
      layer.run(kernel..., sizes, {input.data(), output.data(), output.data()}, sizes.in.channels,
                last_step, {}, threads);
      CHECK(std::ranges::equal(output.values(), wanted));
    };
    test::on_each_isa([&] {
      check(*detail::pack_nhwc_layer(sizes, weights, given.bias.storage(), params));
      const detail::nhwc_int8_product_layer<> layer{sizes, weights, given.bias.storage(), params};
      for (const auto kernel :
           {mr::kernel_kind::dense, mr::kernel_kind::sparse_input, mr::kernel_kind::block_sparse}) {
        if (layer.can_run(kernel)) check(layer, kernel);
      }
    });
  }
}

TEST_CASE("channels-last int8 depthwise layers are exact, for any window and number of channels") {
  for (std::uint64_t seed = 0; seed < 15; ++seed) {
    mr::random_stream random{seed, 11};
    const auto pair = [&](std::size_t most) {
      return mr::window_step{1 + random.below(most), 1 + random.below(most)};
    };
    const mr::window_step taps = pair(5);
    const std::size_t channels = seed < 2 ? 64 : 2 + random.below(100);
    const mr::conv_options options{.stride = pair(3),
                                   .padding = {random.below(3), 2},
                                   .dilation = pair(2),
                                   .groups = channels};
    const auto like =
        test::make_case({2, channels, 9, 6}, {channels, 1, taps.y, taps.x}, options, 0.2, seed);
    (seed % 2 == 0 ? check_int8_channels_last<std::uint8_t>
                   : check_int8_channels_last<std::int8_t>)(like, seed, mr::kernel_kind::dense, 0);
  }
}

TEST_CASE("skipping zero int8 inputs is exact, for full, empty and several lists of a pixel") {
  using test::make_case;
  const auto with_dot_product = std::ranges::count_if(mr::supported_isas(), mr::has_dot_product);
  std::uint64_t seed = 0;
  for (const double zeros : {0.0, 0.7, 0.995}) {
    for (const auto& like :
         {make_case({2, 320, 3, 2}, {256, 320, 1, 1}, {.stride = 2}, 0),
          make_case({1, 64, 4, 3}, {128, 64, 2, 3}, {.padding = 2, .dilation = 2}, 0),
          make_case({1, 64, 9, 3}, {128, 64, 1, 1}, {}, 0)}) {
      seed += seed % 7 == 6 ? 2 : 1;  // Weights beyond int8 do not take the dot product.
      const auto check = seed % 2 == 0 ? check_int8_channels_last<std::uint8_t>
                                       : check_int8_channels_last<std::int8_t>;
      const int skips = check(like, seed, mr::kernel_kind::sparse_input, zeros);
      CHECK(skips == 2 * with_dot_product);
    }
  }
}

TEST_CASE("skipping zero K groups is exact, in one slice or several and in tiles of any width") {
  using test::make_case;
  std::uint64_t seed = 0;
  for (const double zeros : {0.25, 0.9}) {
    for (const auto& like :
         {make_case({1, 64, 12, 11}, {70, 64, 1, 1}, {}, 0),
          make_case({2, 20, 7, 6}, {64, 20, 3, 3}, {.stride = 2, .padding = 1}, 0),
          make_case({1, 192, 3, 6}, {66, 192, 3, 3}, {.padding = 1}, 0),
          make_case({1, 3, 12, 16}, {9, 3, 5, 5}, {.padding = 4, .dilation = 2}, 0),
          make_case({1, 2100, 1, 3}, {5, 2100, 1, 1}, {}, 0)}) {
      const auto check = ++seed % 2 == 0 ? check_int8_channels_last<std::uint8_t>
                                         : check_int8_channels_last<std::int8_t>;
      const int runs = check(like, seed, mr::kernel_kind::block_sparse, zeros);
      CHECK(runs >= (like.weights.shape(1) % 4 == 0 ? 2 * std::ssize(mr::supported_isas()) : 1));
    }
  }
}

TEST_CASE("zero K groups are skipped from a quarter of them, unless the pixels are few") {
  namespace detail = mr::detail;
  const auto kernel_for = [](double zeros, std::size_t side) {
    int8_case<std::uint8_t> given{test::make_case({1, 512, 1, 1}, {256, 512, 1, 1}, {}, 0), 1};
    given.drop_k_groups(zeros);
    const detail::call_geometry sizes{{given.weights.shape(), {}}, {1, 512, side, side}};
    const auto layer = detail::pack_nhwc_layer(
        sizes,
        detail::weights_with_scales(given.weights.storage(), 256, given.precision.weight_scales),
        given.bias.storage(), {given.precision.input, false, "the input"});
    return layer->plan(sizes, nullptr, 512).kernel;
  };
  test::on_each_isa([&] {
    CHECK(kernel_for(0, 28) == mr::kernel_kind::dense);
    CHECK(kernel_for(0.25, 28) == mr::kernel_kind::block_sparse);
    CHECK(kernel_for(0.25, 1) == mr::kernel_kind::dense);
  });
}

TEST_CASE("the estimate of an int8 layer falls with its zeros, and with wider vectors") {
  namespace detail = mr::detail;
  const detail::call_geometry sizes{{{256, 256, 3, 3}, {.padding = 1}}, {1, 256, 14, 14}};
  const auto cycles = [&](const detail::int8_zeros& zeros, mr::isa set) {
    return detail::estimate_int8_cycles(sizes, zeros, set);
  };
  for (const mr::isa set : {mr::isa::sse4, mr::isa::avx2, mr::isa::avx512, mr::isa::neon}) {
    CHECK(cycles({.k_groups = 0.5}, set) < 0.8 * cycles({}, set));
    CHECK(cycles({.k_groups = 0.5}, set) > 0.5 * cycles({}, set));
    CHECK(cycles({.inputs = 0.9}, set) <= cycles({}, set));
  }
  CHECK(cycles({}, mr::isa::avx2) < cycles({}, mr::isa::sse4));
}

TEST_CASE("an int8 layer skips zeros only where there are many, and that allocates nothing") {
  namespace detail = mr::detail;
  int8_case<std::uint8_t> given{test::make_case({1, 256, 7, 7}, {256, 256, 1, 1}, {}, 0), 1};
  given.rectify(0);
  const auto full = given.input;
  given.rectify(0.97);
  const detail::call_geometry sizes{{given.weights.shape(), {}}, full.shape()};
  const auto layer = detail::pack_nhwc_layer(
      sizes,
      detail::weights_with_scales(given.weights.storage(), 256, given.precision.weight_scales),
      given.bias.storage(), {given.precision.input, false, "the input"});
  const mr::conv_plan plan = layer->plan(sizes, given.input.data(), 256);
  const auto zeros = std::ranges::count(given.input.storage(), given.precision.input.zero_point);
  CHECK(plan.input_sparsity == static_cast<double>(zeros) / (256 * 49));
  CHECK(plan.kernel == (plan.dot_product ? mr::kernel_kind::sparse_input : mr::kernel_kind::dense));
  CHECK(layer->plan(sizes, full.data(), 256).kernel == mr::kernel_kind::dense);
  std::vector<float> output(sizes.out.size());
  const mr::serial one_thread;
  const auto run = [&](const levels4<std::uint8_t>& input) {
    layer->run(sizes, {input.data(), nullptr, output.data()}, 256, {}, {}, one_thread);
  };
  run(full);
  CHECK(test::allocations_during([&] { run(given.input); }) == 0);
}

TEST_CASE("int8 layers of random shapes give the integer reference's bytes on every kernel") {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    (seed % 2 == 0 ? check_int8_case<std::uint8_t>
                   : check_int8_case<std::int8_t>)(test::random_case(seed), seed);
  }
}

TEST_CASE(
    "int8 layers with many rows, wide images, long rows or usual depthwise windows are exact") {
  std::uint64_t seed = 0;
  for (const auto& like :
       {test::make_case({1, 9, 7, 7}, {301, 9, 1, 1}, {}, 0.8),
        test::make_case({1, 3, 9, 290}, {5, 3, 7, 7}, {.stride = 2, .padding = 3}, 0.5),
        test::make_case({2, 17000, 1, 1}, {3, 17000, 1, 1}, {}, 0.98),
        test::make_case({1, 8300, 1, 68}, {2, 8300, 1, 1}, {}, 0.98),
        test::make_case({1, 15, 14, 14}, {27, 15, 3, 3}, {.padding = 1}, 0.5),
        test::make_case({1, 133, 7, 7}, {13, 133, 1, 1}, {}, 0.5),
        test::make_case({3, 6, 14, 14}, {5, 6, 3, 3}, {.stride = 2, .padding = 1}, 0.5),
        test::make_case({1, 2, 30, 40}, {2, 1, 3, 3}, {.padding = 5, .dilation = 5, .groups = 2},
                        0),
        test::make_case({1, 2, 30, 40}, {2, 1, 3, 3}, {.padding = 13, .dilation = 13, .groups = 2},
                        0),
        test::make_case({2, 50, 7, 7}, {50, 1, 3, 3}, {.padding = 1, .groups = 50}, 0),
        test::make_case({1, 3, 70, 70}, {3, 1, 5, 5}, {.stride = 2, .padding = 2, .groups = 3}, 0),
        test::make_case({1, 2, 24, 25}, {2, 1, 23, 23}, {.groups = 2}, 0.9)}) {
    check_int8_case<std::uint8_t>(like, seed++);
  }
}

TEST_CASE("int8 depthwise layers are exact for each stride and dilation, on planes of any size") {
  for (std::uint64_t seed = 0; seed < 32; ++seed) {
    mr::random_stream random{seed, 9};
    const auto pair = [&](std::size_t most) {
      return mr::window_step{1 + random.below(most), 1 + random.below(most)};
    };
    const mr::window_step taps = pair(5);
    const mr::conv_options options{.stride = pair(2),
                                   .padding = {random.below(9), random.below(40)},
                                   .dilation = pair(3),
                                   .groups = 3};
    const auto like = test::make_case({2, 3, 13 + random.below(60), 13 + random.below(60)},
                                      {3, 1, taps.y, taps.x}, options, 0.3, seed);
    (seed % 2 == 0 ? check_int8_case<std::uint8_t> : check_int8_case<std::int8_t>)(like, seed);
  }
}

TEST_CASE("no int8 kernel saturates on the most extreme weights and inputs") {
  constexpr std::size_t columns = 256;
  auto weights = levels4<std::int8_t>::from_shape({4, columns, 1, 1});
  for (std::size_t c = 0; c < columns; ++c) {
    const std::array<int, 4> rows{-128, 127, c % 2 == 0 ? 127 : -128, c % 3 == 0 ? 0 : -128};
    for (std::size_t row = 0; row < rows.size(); ++row)
      weights(row, c, 0, 0) = static_cast<std::int8_t>(rows[row]);
  }
  for (const int level : {0, 255}) {
    const levels4<std::uint8_t> input({1, columns, 1, 70}, static_cast<std::uint8_t>(level));
    const mr::quantized<std::uint8_t, float> whole{.input = {1, 255 - level}, .weight_scales = {1}};
    on_each_int8_kernel([&](auto kernel) {
      const test::tensor4 sums = mr::conv2d{weights, {}, whole, kernel}(input);
      const std::array<float, 4> totals{-128 * 256, 127 * 256, -128, -128 * 170};
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < sums.size(); ++i)
        wrong += sums.flat(i) == totals[i / 70] * (level == 0 ? -255.0F : 255.0F) ? 0U : 1U;
      CHECK(wrong == 0);
    });
  }
}

TEST_CASE("weights that had zero points are exact on every kernel") {
  namespace detail = mr::detail;
  constexpr std::size_t channels = 132;
  constexpr std::size_t pixels = 65;
  for (const std::size_t groups : {std::size_t{1}, std::size_t{2}, channels}) {
    const std::size_t columns = channels / groups;
    mr::random_stream random{groups};
    const auto input = random_levels<std::uint8_t>(random, {1, channels, 1, pixels});
    detail::integer_weights weights{{}, std::vector<float>(channels, 1)};
    std::vector<float> wanted(channels * pixels);
    for (std::size_t row = 0; row < channels; ++row) {
      const int zero = row < 2 ? 255 * static_cast<int>(row) : static_cast<int>(random.below(256));
      for (std::size_t c = 0; c < columns; ++c) {
        const int weight = (c == 0 ? 255 - zero : static_cast<int>(random.below(256))) - zero;
        weights.values.push_back(static_cast<std::int16_t>(weight));
        for (std::size_t x = 0; x < pixels; ++x)
          wanted[row * pixels + x] +=
              static_cast<float>(weight * (input(0, row / columns * columns + c, 0, x) - 77));
      }
    }
    const detail::layer_geometry geometry{{channels, columns, 1, 1}, {.groups = groups}};
    on_each_int8_kernel([&](auto kernel) {
      const auto kind = std::is_same_v<decltype(kernel), mr::sparse> ? mr::kernel_kind::sparse
                                                                     : mr::kernel_kind::dense;
      const auto layer = detail::pack_layer(geometry, weights, std::vector<float>(channels),
                                            {{1, 77}, false, "the input"}, kind, 1);
      std::vector<float> sums(wanted.size());
      const mr::serial this_thread;
      detail::run_layer(*layer, {geometry, input.shape()},
                        {.input = input.data(), .output = sums.data()}, {}, {}, this_thread);
      CHECK(sums == wanted);
    });
  }
}

TEST_CASE("a product of two matrices of bytes is exact on every instruction set") {
  constexpr std::size_t rows = 27;
  constexpr std::size_t depth = 131;
  constexpr std::size_t columns = 133;
  mr::random_stream random{4};
  const auto left = random_levels<std::uint8_t>(random, {2, 1, depth, rows});  // By columns.
  const auto right = random_levels<std::int8_t>(random, {2, 1, depth, columns});
  std::vector<std::uint8_t> wanted;
  for (std::size_t i = 0; i < 2 * rows * columns; ++i) {
    const std::size_t matrix = i / columns / rows;
    int sum = 0;
    for (std::size_t k = 0; k < depth; ++k)
      sum +=
          (left(matrix, 0, k, i / columns % rows) - 90) * (right(matrix, 0, k, i % columns) + 20);
    wanted.push_back(
        static_cast<std::uint8_t>(std::clamp(std::nearbyint(sum / 2048.0) + 120, 0.0, 255.0)));
  }
  const mr::detail::int8_matmul product{rows,
                                        depth,
                                        columns,
                                        1,
                                        rows,
                                        {{1, 90}, false, "left"},
                                        {{1, -20}, true, "right"},
                                        mr::detail::quant_params{{2048, 120}, false, "result"}};
  const auto operands_of = [&](std::size_t matrix) {
    return mr::detail::matmul_operands{
        &left(matrix, 0, 0, 0), reinterpret_cast<const std::uint8_t*>(&right(matrix, 0, 0, 0))};
  };
  const mr::thread_pool threads{3};
  on_each_int8_kernel([&](auto) {
    std::vector<std::uint8_t> found(wanted.size());
    mr::detail::run_matmul(product, 2, operands_of, found.data(), threads);
    CHECK(found == wanted);
  });
}

TEST_CASE("with scales that round, every int8 kernel and thread count gives the same bytes") {
  int8_case<std::uint8_t> given{
      test::make_case({2, 20, 15, 15}, {140, 20, 3, 3}, {.padding = 1}, 0.7), 1};
  given.precision = {{0.0173F, 3}, {0.917F, 101}, {0.377F, 90}, {0.0391F}};
  given.bias *= 0.013F;
  const auto run = [&](const auto&... policies) {
    levels4<std::uint8_t> output;
    mr::conv2d{given.weights, given.bias, given.options, given.precision, policies...}(
        given.input, given.residual, output);
    return output;
  };
  const auto first = run(mr::sparse{}, mr::thread_pool{1});
  CHECK(std::count(first.begin(), first.end(), 101) < std::ssize(first) / 10);
  on_each_int8_kernel(
      [&](auto kernel) { CHECK(same_levels(run(kernel, mr::thread_pool{3}), first)); });
}

TEST_CASE("an int8 layer applies a user's epilogue to real values, after the residual") {
  for (const auto& like : {test::make_case({3, 5, 4, 3}, {30, 5, 3, 3}, {}, 0.5),
                           test::make_case({1, 3, 9, 15}, {3, 1, 3, 3}, {.groups = 3}, 0)}) {
    const int8_case<std::int8_t> given{like, 5};
    const auto wanted = given.expected(true, [](double real, std::size_t channel) {
      return channel % 2 == 0 ? std::abs(real) : real / 2;
    });
    const auto epilogue = [](float real, std::size_t channel) {
      return channel % 2 == 0 ? std::abs(real) : real / 2;
    };
    on_each_int8_kernel([&](auto kernel) {
      levels4<std::int8_t> output;
      mr::conv2d{given.weights, given.bias, given.options, given.precision, epilogue, kernel}(
          given.input, given.residual, output);
      CHECK(same_levels(output, wanted));
    });
  }
}

TEST_CASE(
    "float weights are rounded for each channel and keep their zeros, and a second call allocates "
    "nothing") {
  auto given = test::make_case({1, 64, 10, 10}, {8, 64, 3, 3}, {.padding = 1}, 0.9);
  for (std::size_t i = 0; i < given.weights.size() / 8; ++i) given.weights.flat(i) *= 1000;
  const auto coding = mr::quantization::covering(-1, 3);
  CHECK(coding == mr::quantization{4.0F / 255, 64});
  mr::random_stream random{3};
  const auto input = random_levels<std::uint8_t>(random, given.input.shape());
  for (std::size_t i = 0; i < input.size(); ++i)
    given.input.flat(i) = static_cast<float>(input.flat(i) - 64) * coding.scale;

  const mr::conv2d layer{given.weights, given.bias, given.options,
                         mr::quantized<std::uint8_t, float>{coding}};
  const mr::conv2d exact{given.weights, given.bias, given.options};
  test::tensor4 output = layer(input);
  const test::tensor4 wanted = exact(given.input);
  float worst = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i)
    worst = std::max(worst, std::abs(output.flat(i) - wanted.flat(i)) / (i < 100 ? 1000.0F : 1.0F));
  CHECK(worst < 0.15F);
  const mr::conv_plan plan = layer.plan(input.shape());
  CHECK(plan.precision == mr::precision_kind::int8);
  CHECK(plan.kernel == mr::kernel_kind::sparse);
  CHECK(plan.dot_product == mr::has_dot_product(mr::active_isa()));
  CHECK(plan.sparsity >= exact.plan(input.shape()).sparsity);
  CHECK(test::allocations_during([&] { layer(input, output); }) == 0);
}

TEST_CASE("wrong scales and zero points, and sums that could overflow, are refused") {
  using precision = mr::quantized<std::uint8_t>;
  const levels4<std::int8_t> weights({2, 3, 1, 1}, 1);
  const auto refuses = [](mr::errc code, std::string_view words, const auto& given,
                          const precision& asked) {
    test::check_error(code, {words}, [&] { mr::conv2d{given, {}, asked}; });
  };
  constexpr mr::errc invalid = mr::errc::invalid_argument;
  for (const float scale : {0.0F, -1.0F, NAN, INFINITY}) {
    refuses(invalid, "scale of the input", weights, {.input = {scale}, .weight_scales = {1}});
    refuses(invalid, "scale of the output", weights, {.output = {scale}, .weight_scales = {1}});
    refuses(invalid, "scale of the weights", weights, {.weight_scales = {1, scale}});
  }
  refuses(invalid, "from 0 to 255, not -1", weights, {.input = {1, -1}, .weight_scales = {1}});
  refuses(mr::errc::mismatch, "2 output channels, not 0", weights, {});
  refuses(invalid, "weight of inf", test::tensor4({1, 1, 1, 1}, INFINITY), {});

  const levels4<std::int8_t> long_row({1, 66000, 1, 1}, -128);
  refuses(mr::errc::limit_exceeded, "overflow 32 bits", long_row, {.weight_scales = {1}});
  const mr::conv2d fitting{
      long_row, {}, mr::quantized<std::uint8_t, float>{.input = {1, 254}, .weight_scales = {1}}};
  CHECK(fitting(levels4<std::uint8_t>({1, 66000, 1, 1}, 0)).flat(0) == 66000.0F * 128 * 254);
}
