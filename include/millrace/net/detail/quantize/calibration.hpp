// Observes a float32 graph on samples, and makes the graph that a plan of precisions asks for.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_CALIBRATION_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_CALIBRATION_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/cost_model.hpp"
#include "millrace/conv/detail/int8/nhwc/layer.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/net/detail/passes/find_activations.hpp"
#include "millrace/net/detail/quantize/budget.hpp"
#include "millrace/net/detail/quantize/equalization.hpp"
#include "millrace/net/detail/quantize/qdq_form.hpp"
#include "millrace/net/detail/quantize/runner.hpp"

namespace millrace::inline v1::detail {

/// What was seen of one layer.
struct layer_record {
  dims input_shape;
  zero_shares zeros;  ///< Of its weights.
  channel_statistics input;
  moment_history output;
  std::vector<float> input_factors;  ///< For `rescales_input`. Empty if that gains too little.
  value_histogram rescaled_input;
};

class calibration {
 public:
  /// `model` compiles, and its constants are folded. `runner` and `samples` must outlive the
  /// calibration.
  calibration(dataflow model, sample_span samples, bool for_int8, const sample_runner& runner)
      : runner_{runner}, samples_{samples}, flow_{std::move(model)} {
    activation_finder<>::run(flow_);
    layers_ = separate_layers(flow_);
    if (layers_.empty())
      fail(errc::invalid_argument, "the graph has no convolution or linear layer");
    if (samples.empty()) {
      on_behalf_of(layers_[0].subject, [] {
        fail(errc::invalid_argument,
             "there is no calibration data, from which to find the range of its input");
      });
    }
    records_.resize(layers_.size());
    for (std::size_t i = 0; i < layers_.size(); ++i) records_[i].zeros = layers_[i].zeros(flow_);
    tap_set taps = input_taps();
    runner_.run("equalising", taps.added_to(flow_), at_most(samples_, 32));
    if (for_int8) equalize();
    observe(for_int8);
  }

  /// The graph in float32. It differs from the model only by rounding.
  [[nodiscard]] const dataflow& flow() const noexcept { return flow_; }
  [[nodiscard]] std::span<const graph_layer> layers() const noexcept { return layers_; }
  [[nodiscard]] const layer_record& record(std::size_t layer) const { return records_[layer]; }

  [[nodiscard]] call_geometry sizes(std::size_t layer) const {
    return layers_[layer].sizes_for(records_[layer].input_shape);
  }

  [[nodiscard]] double multiplications(std::size_t layer) const {
    const call_geometry call = sizes(layer);
    return static_cast<double>(call.out.size()) * static_cast<double>(call.columns());
  }

  /// The number of calls that take about `work` multiplications, from `least` to `most`.
  [[nodiscard]] std::size_t calls_for(double work, std::size_t least, std::size_t most) const {
    double each = 1;
    for (std::size_t layer = 0; layer < layers_.size(); ++layer) each += multiplications(layer);
    return std::clamp(static_cast<std::size_t>(work / each), least, most);
  }

  /// With the zeros that the layer has or is to be given, in groups of `group` input channels. Int8
  /// gains only from whole groups of four.
  [[nodiscard]] double cycles(std::size_t layer, const layer_option& option, std::size_t group,
                              isa set) const {
    const call_geometry call = sizes(layer);
    const double input_zeros = records_[layer].input.zero_share();
    const target_facts facts = facts_of(set);
    const double input_vectors = static_cast<double>(ceil_div(call.in.size(), facts.lanes));
    if (option.precision == precision_kind::int8) {
      const double zeros = std::max(records_[layer].zeros.in_groups_of_4,
                                    group == 4 ? option.sparsity : std::pow(option.sparsity, 4));
      return estimate_int8_cycles(call, {.k_groups = zeros, .inputs = input_zeros}, set) +
             (option.rescales_input ? cycles_per_rescaled_vector * input_vectors : 0);
    }
    if (call.channels == 1 && call.groups > 1)
      return multiplications(layer) / static_cast<double>(facts.lanes);
    const double zeros = std::max(records_[layer].zeros.all, option.sparsity);
    const auto non_zeros = (1 - zeros) * static_cast<double>(call.weights());
    const cost_model costs{call, static_cast<std::size_t>(non_zeros), facts};
    return std::min(costs.best_nhwc(call, input_zeros).cycles,
                    costs.nchw(call, kernel_kind::sparse));
  }

  /// `changed` is `flow()`, with any changes to its layers' weights and biases.
  [[nodiscard]] dataflow quantized(dataflow changed, const layer_plan& plan) const {
    std::map<value_id, const value_histogram*> rescaled;
    std::set<value_id> int8_weights;
    for (std::size_t i = 0; i < plan.size(); ++i) {
      if (plan[i].precision == precision_kind::int8) int8_weights.insert(layers_[i].weights);
      if (!plan[i].rescales_input) continue;
      rescaled[rescale_input(changed, layers_[i], records_[i].input_factors)] =
          &records_[i].rescaled_input;
    }
    const qdq_placement placement{changed, std::move(int8_weights)};
    return in_qdq_form(changed, placement, [&](value_id value) {
      return rescaled.contains(value) ? rescaled.at(value) : &histograms_.at(value);
    });
  }

  /// As `quantized`, with each layer's output channels given the model's moments.
  [[nodiscard]] dataflow corrected(dataflow changed, const layer_plan& plan,
                                   correction kind) const {
    if (kind == correction::none) return quantized(std::move(changed), plan);
    std::vector<moment_matcher> matchers;
    matchers.reserve(layers_.size());
    tap_set taps;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      moment_matcher& matcher = matchers.emplace_back(records_[i].output, kind);
      if (layers_[i].is_editable())
        taps.add(layers_[i].output, layers_[i].axis(), layers_[i].subject.name, std::ref(matcher));
    }
    runner_.run("correcting", taps.added_to(quantized(changed, plan)),
                at_most(samples_, moment_history::samples));
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      if (!matchers[i].scales.empty())
        layers_[i].transform_outputs(changed, matchers[i].scales, matchers[i].shifts);
    }
    return quantized(std::move(changed), plan);
  }

 private:
  // The Mul and the QuantizeLinear each pass over a float32 tensor that was otherwise not stored.
  static constexpr double cycles_per_rescaled_vector = 6;
  // The least predicted gains of equalising, where it is free and where it takes a Mul.
  static constexpr double least_free_gain = 1.2;
  static constexpr double least_paid_gain = 2;

  tap_set input_taps() {
    tap_set taps;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      taps.add(layers_[i].input, layers_[i].axis(), layers_[i].subject.name,
               [&record = records_[i]](const tapped_tensor& tensor) {
                 record.input_shape = tensor.shape;
                 record.input.add(tensor);
                 const std::vector<float>& factors = record.input_factors;
                 for (std::size_t at = 0; at < tensor.values.size() && !factors.empty();) {
                   for (const float factor : factors)
                     record.rescaled_input.add(tensor.values[at++] * factor);
                 }
               });
    }
    return taps;
  }

  void equalize() {
    std::map<value_id, std::vector<const graph_layer*>> by_input;
    for (const graph_layer& layer : layers_) {
      if (layer.is_editable()) by_input[layer.input].push_back(&layer);
    }
    channel_scaler scaler{flow_, layers_};
    runner_.for_each({}, layers_.size(), [&](std::size_t i) {
      const auto sharing = by_input.extract(layers_[i].input);
      if (!sharing) return;
      const std::vector<const graph_layer*>& users = sharing.mapped();
      const auto has_same_axis = [&](const auto* user) {
        return user->axis() == layers_[i].axis();
      };
      if (!std::all_of(users.begin(), users.end(), has_same_axis)) return;
      const auto [factors, gain] = best_equalization(users, flow_, records_[i].input);
      const bool is_free = gain >= least_free_gain && scaler.scale(sharing.key(), users, factors);
      for (const graph_layer* user : users) {
        if (is_free) user->absorb_input_factors(flow_, factors);
        if (!is_free && gain >= least_paid_gain)
          records_[static_cast<std::size_t>(user - layers_.data())].input_factors = factors;
      }
    });
  }

  /// A plan with fewer int8 layers quantises fewer tensors, so those of the whole plan serve all.
  void observe(bool for_int8) {
    tap_set taps = input_taps();
    std::set<value_id> all_weights;
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      records_[i].input = {};
      if (for_int8) all_weights.insert(layers_[i].weights);
      taps.add(
          layers_[i].output, layers_[i].axis(), layers_[i].subject.name,
          [&history = records_[i].output](const tapped_tensor& tensor) { history.add(tensor); });
    }
    for (const qdq_placement placement{flow_, all_weights}; const auto& each : placement.chosen) {
      taps.add(each.value, channel_axis::none, flow_.nodes[each.layer].name,
               [&histogram = histograms_[each.value]](const tapped_tensor& tensor) {
                 for (const float value : tensor.values) histogram.add(value);
               });
    }
    runner_.run("calibrating", taps.added_to(flow_), at_most(samples_, calls_for(4e11, 64, 512)));
  }

  const sample_runner& runner_;
  sample_span samples_;
  dataflow flow_;
  std::vector<graph_layer> layers_;
  std::vector<layer_record> records_;
  std::map<value_id, value_histogram> histograms_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_CALIBRATION_HPP
