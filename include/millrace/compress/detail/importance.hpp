// How much an error in each of a layer's output channels matters to the layers after it.
#ifndef MILLRACE_COMPRESS_DETAIL_IMPORTANCE_HPP
#define MILLRACE_COMPRESS_DETAIL_IMPORTANCE_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <numeric>
#include <vector>

#include "millrace/net/detail/quantize/calibration.hpp"

namespace millrace::inline v1::detail {

/// The layer that takes the output of layer `index`, if only elementwise functions of that output
/// alone, batch norms, pools or a gate lie between them.
inline std::optional<std::size_t> next_layer(const calibration& seen, const value_uses& uses,
                                             std::size_t index) {
  const std::span layers = seen.layers();
  const dataflow& flow = seen.flow();
  for (value_id value = layers[index].output; uses.only_consumer(value);) {
    const node& consumer = flow.nodes[*uses.only_consumer(value)];
    for (std::size_t next = index + 1; next < layers.size(); ++next) {
      if (layers[next].weights != consumer.input(1)) continue;
      const bool keeps_channels = layers[next].is_editable() && layers[next].input == value &&
                                  layers[next].axis() == layers[index].axis() &&
                                  seen.record(next).input.size() == layers[index].rows();
      return keeps_channels ? std::optional{next} : std::nullopt;
    }
    const bool is_residual =
        consumer.has(trait::adds) && !flow.constants[other_input(consumer, value)];
    if (is_residual || !consumer.has(trait::elementwise | trait::pools | trait::normalizes_batch))
      break;
    value = consumer.outputs[0];
  }
  return std::nullopt;
}

/// For each layer, the weight of each output channel's squared error: a diagonal Gauss-Newton term,
/// carried back through chains of layers. The slope of what lies between two layers is taken from
/// the ratio of variances. Channels that go anywhere else, as into a residual sum, weigh the same.
inline std::vector<std::vector<float>> row_importances(const calibration& seen) {
  const std::span layers = seen.layers();
  const value_uses uses{seen.flow()};
  std::vector<std::vector<float>> all(layers.size());
  for (std::size_t index = layers.size(); index-- > 0;) {
    all[index].assign(layers[index].rows(), 1);
    const std::optional<std::size_t> next = next_layer(seen, uses, index);
    const channel_statistics& output = seen.record(index).output.overall();
    if (!next || output.size() == 0) continue;
    std::vector<double> effects(output.size());  // The variance that each channel passes on.
    const std::vector<float>& weights = seen.flow().constants[layers[*next].weights]->floats;
    layers[*next].for_each_weight([&](std::size_t row, std::size_t c, std::size_t, std::size_t at) {
      effects[c] += double{all[*next][row]} * weights[at] * weights[at];
    });
    for (std::size_t c = 0; c < effects.size(); ++c)
      effects[c] *= seen.record(*next).input.variance(c);
    const double mean =
        std::accumulate(effects.begin(), effects.end(), 0.0) / static_cast<double>(effects.size());
    if (!std::isnormal(mean)) continue;
    // A channel that the samples did not excite may still matter on others.
    constexpr double floor = 0.05;
    for (std::size_t c = 0; c < effects.size(); ++c) {
      const double weight = (effects[c] / mean + floor) / output.variance(c);
      all[index][c] = static_cast<float>(std::isfinite(weight) ? std::min(weight, 1e20) : 1);
    }
  }
  return all;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COMPRESS_DETAIL_IMPORTANCE_HPP
