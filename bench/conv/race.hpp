// Times a network's layers on oneDNN and on several variants of Millrace, in turn.
#ifndef MILLRACE_BENCH_CONV_RACE_HPP
#define MILLRACE_BENCH_CONV_RACE_HPP

#include <omp.h>

#include <chrono>
#include <functional>
#include <memory>
#include <millrace/conv.hpp>
#include <millrace/conv/detail/nhwc/layer.hpp>
#include <millrace/core.hpp>
#include <string>
#include <thread>
#include <vector>

#include "conv/networks.hpp"
#include "conv/onednn.hpp"
#include "millrace/core/detail/simd.hpp"
#include "support/measure.hpp"

#define MILLRACE_KERNELS "conv/peak.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace bench {

namespace mr = millrace;
using tensor4 = mr::tensor<float, 4>;

constexpr std::size_t turns = 9;
constexpr std::size_t calls_in_a_turn = 3;

inline tensor4 random_tensor(const std::array<std::size_t, 4>& shape, double zeros = 0) {
  auto values = tensor4::from_shape(shape);
  mr::random_stream random{values.size()};
  for (float& value : values.storage()) {
    value = static_cast<float>(random.uniform(-1, 1));
    if (random.chance(zeros)) value = 0;
  }
  return values;
}

inline tensor4 random_weights(const layer& shape, double zeros) {
  return random_tensor({shape.outputs, shape.inputs / shape.groups, shape.kernel, shape.kernel},
                       zeros);
}

inline mr::conv_options options_of(const layer& shape) {
  return {.stride = shape.stride, .padding = shape.padding(), .groups = shape.groups};
}

template <class Kernel = mr::automatic, class Precision = mr::full_precision>
auto make_layer(const layer& shape, const tensor4& weights, const mr::thread_pool& threads,
                const Precision& precision = {}) {
  const mr::tensor<float, 1> bias(std::array{shape.outputs}, 0.5F);
  return mr::conv2d{weights, bias, options_of(shape), Kernel{}, threads, precision};
}

/// One way of running a network on Millrace.
struct variant {
  std::string name;
  std::function<tensor4(const layer&)> weights;
  std::optional<mr::kernel_kind> forced = {};
  bool int8 = false;
  bool channels_last = false;  ///< As a layer runs inside an unpruned network.
};

inline variant uniform_zeros(int percent, std::optional<mr::kernel_kind> forced = {}) {
  return {std::to_string(percent) + "% zeros",
          [percent](const layer& shape) { return random_weights(shape, percent / 100.0); }, forced};
}

struct timing {
  series seconds = {};
  mr::conv_plan plan = {};
};

struct results {
  std::vector<series> onednn;                 ///< For each layer.
  std::vector<std::vector<timing>> variants;  ///< For each variant, for each layer.
  series peak_flops = series(turns);          ///< Of the FMA units of all the threads.
};

struct operands {
  tensor4 input;
  tensor4 output = {};
  mr::tensor<std::uint8_t, 4> input_bytes = xt::cast<std::uint8_t>(input * 127 + 128);
  mr::tensor<std::uint8_t, 4> output_bytes = {};
};

template <class Kernel>
std::function<void()> millrace_call(const layer& shape, const variant& way,
                                    const mr::thread_pool& threads,
                                    const std::shared_ptr<operands>& data, mr::conv_plan& plan) {
  if (way.int8) {
    const mr::quantized<std::uint8_t> precision{mr::quantization::covering(-1, 1),
                                                mr::quantization::covering(-20, 20)};
    const auto conv = make_layer<Kernel>(shape, way.weights(shape), threads, precision);
    plan = conv.plan(data->input.shape());
    return [conv, data] { conv(data->input_bytes, data->output_bytes); };
  }
  const tensor4 weights = way.weights(shape);
  if (way.channels_last) {
    const mr::detail::call_geometry sizes{{weights.shape(), options_of(shape)},
                                          data->input.shape()};
    const auto conv =
        mr::detail::pack_nhwc_layer(sizes, weights.data(), std::vector(shape.outputs, 0.5F));
    data->output.resize(sizes.out.shape());
    return [=] {
      conv->run(sizes, {{data->input.data(), nullptr, data->output.data()}, shape.inputs}, {},
                threads);
    };
  }
  const auto conv = make_layer<Kernel>(shape, weights, threads);
  plan = conv.plan(data->input.shape());
  return [conv, data] { conv(data->input, data->output); };
}

/// A turn goes through every layer, so each layer's turns are spread over the whole race.
/// oneDNN has the precision of the first variant.
inline results race(const network& layers, const std::vector<variant>& variants,
                    std::size_t thread_count = 1) {
  omp_set_num_threads(static_cast<int>(thread_count));
  const mr::thread_pool threads{thread_count};
  results found{{}, {variants.size(), std::vector<timing>(layers.size())}};

  double peak_work = 0;
  const auto burn = [&] {
    float sink = 0;
    peak_work = mr::detail::dispatch([&](auto target) { return burn_fmas(target, 0.5F, &sink); });
    keep(sink);
  };
  // OpenMP's threads spin for some milliseconds after a call, on the cores that we need next.
  const auto settle = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds{thread_count > 1 ? 4 : 0});
  };

  std::vector<std::function<void()>> calls;
  for (std::size_t l = 0; l < layers.size(); ++l) {
    const layer& shape = layers[l];
    const auto data = std::make_shared<operands>(
        operands{random_tensor({shape.batch, shape.inputs, shape.side, shape.side})});
    calls.insert(calls.end(), {burn, onednn_call(shape, variants[0].int8), settle});
    for (std::size_t v = 0; v < variants.size(); ++v) {
      auto* make = millrace_call<mr::automatic>;
      if (variants[v].forced == mr::kernel_kind::sparse) make = millrace_call<mr::sparse>;
      if (variants[v].forced == mr::kernel_kind::dense) make = millrace_call<mr::dense>;
      calls.push_back(make(shape, variants[v], threads, data, found.variants[v][l].plan));
    }
  }

  const std::vector<series> seconds = take_turns(calls, turns, calls_in_a_turn);
  std::vector<series> burns;
  for (std::size_t l = 0; l < layers.size(); ++l) {
    const series* row = &seconds[l * (3 + variants.size())];
    burns.push_back(row[0]);
    found.onednn.push_back(row[1]);
    for (std::size_t v = 0; v < variants.size(); ++v) found.variants[v][l].seconds = row[3 + v];
  }
  found.peak_flops = static_cast<double>(thread_count) * peak_work / least(burns);
  return found;
}

}

#endif  // MILLRACE_BENCH_CONV_RACE_HPP
