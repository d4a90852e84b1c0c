// Range equalisation, as in SmoothQuant. A tensor has one int8 scale, so its channels are
// multiplied to like ranges, and the next layer's weights are divided to match.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_EQUALIZATION_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_EQUALIZATION_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "millrace/net/detail/quantize/layers.hpp"
#include "millrace/net/detail/quantize/moments.hpp"

namespace millrace::inline v1::detail {

struct equalization {
  std::vector<float> factors = {};  ///< For each channel of the input.
  double gain = 1;                  ///< The predicted rounding noise without it, over that with it.
};

/// Predicts the noise from rounding a layer's inputs and weights, over its outputs' variance.
inline double rounding_noise(const graph_layer& layer, const dataflow& flow,
                             const channel_statistics& input, std::span<const float> factors) {
  double low = 0;
  double high = 0;
  std::vector<double> variances;
  for (std::size_t c = 0; c < input.size(); ++c) {
    low = std::min<double>(low, input.low(c) * factors[c]);
    high = std::max<double>(high, input.high(c) * factors[c]);
    variances.push_back(input.variance(c) * factors[c] * factors[c]);
  }
  struct row_totals {
    double largest = 0;
    double squares = 0;
    double input_variance = 0;
    double signal = 0;
  };
  std::vector<row_totals> rows(layer.rows());
  const std::vector<float>& weights = flow.constants[layer.weights]->floats;
  layer.for_each_weight([&](std::size_t row, std::size_t channel, std::size_t, std::size_t index) {
    const double weight = weights[index] / factors[channel];
    row_totals& totals = rows[row];
    totals.largest = std::max(totals.largest, std::abs(weight));
    totals.squares += weight * weight;
    totals.input_variance += weight != 0 ? variances[channel] : 0;
    totals.signal += weight * weight * variances[channel];
  });
  const auto uniform_noise = [](double step) { return step * step / 12; };
  double total = 0;
  for (const row_totals& row : rows) {
    const double noise = uniform_noise((high - low) / 255) * row.squares +
                         uniform_noise(row.largest / 127) * row.input_variance;
    if (noise > 0) total += noise / (noise + row.signal);
  }
  return total / static_cast<double>(rows.size());
}

/// The best factors for `layers`, which share the input that `input` describes.
inline equalization best_equalization(std::span<const graph_layer* const> layers,
                                      const dataflow& flow, const channel_statistics& input) {
  // A channel that was this much narrower than the widest may just not have been excited.
  constexpr float most_ratio = 256;
  std::vector<float> ranges(input.size());
  for (std::size_t c = 0; c < input.size(); ++c) ranges[c] = input.high(c) - input.low(c);
  const float widest = ranges.empty() ? 0 : *std::max_element(ranges.begin(), ranges.end());
  if (!std::isnormal(widest)) return {};
  equalization best;
  double plain = 0;
  for (const float strength : {0.0F, 0.25F, 0.5F, 0.75F}) {
    std::vector<float> factors;
    factors.reserve(ranges.size());
    for (const float range : ranges)
      factors.push_back(std::pow(std::min(widest / range, most_ratio), strength));
    double noise = 0;
    for (const graph_layer* layer : layers) noise += rounding_noise(*layer, flow, input, factors);
    if (strength == 0) plain = noise;
    if (plain / noise > best.gain) best = {std::move(factors), plain / noise};
  }
  return best;
}

/// Multiplies the channels of a tensor at no cost, by changing the constants that produce it.
class channel_scaler {
 public:
  channel_scaler(dataflow& flow, std::span<const graph_layer> layers)
      : flow_{flow}, uses_{flow}, layers_{layers} {}

  /// Changes nothing, and returns false, if no constants can or if `value` has other consumers.
  bool scale(value_id value, std::span<const graph_layer* const> consumers,
             std::span<const float> factors) {
    return uses_.count(value) == consumers.size() && scale(value, *consumers[0], factors);
  }

 private:
  bool scale(value_id value, const graph_layer& consumer, std::span<const float> factors) {
    for (const graph_layer& layer : layers_) {
      if (layer.output != value) continue;
      if (!layer.is_editable() || layer.axis() != consumer.axis()) return false;
      layer.transform_outputs(flow_, factors);
      return true;
    }
    if (!uses_.producer(value)) return false;
    node& producer = flow_.nodes[*uses_.producer(value)];
    const auto scale_input = [&](value_id input) {
      return uses_.only_consumer(input) && scale(input, consumer, factors);
    };
    const auto is_per_channel = [&](value_id input) {
      return flow_.reals(input) != nullptr && flow_.reals(input)->shape == consumer.channel_shape();
    };
    const auto scale_constant = [&](value_id& input) {
      constant scaled = *flow_.constants[input];
      for (std::size_t c = 0; c < factors.size(); ++c) scaled.floats[c] *= factors[c];
      input = flow_.add(std::make_shared<const constant>(std::move(scaled)));
      return true;
    };
    std::vector<value_id>& inputs = producer.inputs;
    if (is_homogeneous(producer, consumer)) return scale_input(inputs[0]);
    if (producer.has(trait::scales_and_shifts)) {
      const bool has_shift = producer.input(2) != no_value;
      return is_per_channel(inputs[1]) && (!has_shift || is_per_channel(inputs[2])) &&
             scale_constant(inputs[1]) && (!has_shift || scale_constant(inputs[2]));
    }
    for (std::size_t side = 0; side < 2 && producer.has(trait::adds | trait::multiplies); ++side) {
      if (is_per_channel(inputs[side])) {
        return (producer.has(trait::multiplies) || scale_input(inputs[1 - side])) &&
               scale_constant(inputs[side]);
      }
    }
    return false;
  }

  /// Whether f(a x) = a f(x) for each channel's positive factor a, as for ReLU and pooling.
  static bool is_homogeneous(const node& given, const graph_layer& consumer) {
    if (given.has(trait::pools)) return !consumer.is_linear();
    const auto function = pointwise_of(given);
    if (!function || given.input(1) != no_value || given.input(2) != no_value) return false;
    return function->kind == formula::leaky_relu ||
           (function->kind == formula::clamp && function->y == 0 && std::isinf(function->z));
  }

  dataflow& flow_;
  value_uses uses_;
  std::span<const graph_layer> layers_;
};

/// Multiplies the input of `layer` by `factors` in a node of its own, and returns the product.
inline value_id rescale_input(dataflow& flow, const graph_layer& layer,
                              const std::vector<float>& factors) {
  layer.absorb_input_factors(flow, factors);
  const auto at = std::find_if(flow.nodes.begin(), flow.nodes.end(),
                               [&](const node& each) { return each.input(1) == layer.weights; });
  const value_id product = at->inputs[0] = flow.add(nullptr);
  const value_id known = flow.add(std::make_shared<const constant>(layer.channel_shape(), factors));
  flow.nodes.insert(at, {.name = layer.subject.name + "_equalize",
                         .kind = "Mul",
                         .inputs = {layer.input, known},
                         .outputs = {product},
                         .op = find_operator("Mul")});
  return product;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_EQUALIZATION_HPP
