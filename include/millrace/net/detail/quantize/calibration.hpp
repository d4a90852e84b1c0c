// Static quantisation: collects histograms from a float32 graph, then rewrites the graph in QDQ
// form.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_CALIBRATION_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_CALIBRATION_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

#include "millrace/net/detail/call.hpp"
#include "millrace/net/detail/passes/find_activations.hpp"
#include "millrace/net/detail/passes/fold_constants.hpp"
#include "millrace/net/detail/quantize/histogram.hpp"
#include "millrace/net/detail/quantize/placement.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class calibration {
 public:
  calibration(graph model, const compile_settings& settings)
      : flow_{simplified(std::move(model), settings.limits)}, placement_{flow_} {
    if (placement_.layers.empty())
      fail(errc::invalid_argument, "the graph has no convolution or linear layer to quantise");
    dataflow observed = flow_;
    std::map<value_id, std::vector<node>> added;
    for (const auto& each : placement_.chosen) {
      if (!each.is_observed) continue;
      observed_groups_.push_back(each.group);
      observed.outputs.push_back({{}, element_kind::integer});
      observed.output_values.push_back(observed.add(nullptr));
      added[each.value] = {{.name = flow_.nodes[each.layer].name,
                            .kind = "Histogram",
                            .inputs = {each.value},
                            .outputs = {observed.output_values.back()},
                            .op = &histogram_row}};
    }
    insert_after_producers(observed, added);
    network_ = compile_network(graph{std::move(observed)}, settings);
  }

  /// Runs batches of the model's fixed size, or else small ones to save memory. An input whose
  /// leading dimension differs from the first input's, such as a table, is not split.
  void add(std::span<const network_input> inputs, const executor_ref& threads,
           const std::stop_token& stop) {
    const std::vector<port>& ports = flow_.inputs;
    const auto is_batched = [&](std::size_t i) {
      return !ports[i].shape.empty() && inputs[i].shape().size() == ports[i].shape.size() &&
             ports[i].shape[0] == ports[0].shape[0] && inputs[i].shape()[0] == inputs[0].shape()[0];
    };
    if (inputs.empty() || inputs.size() != ports.size() || !is_batched(0) || ports[0].shape[0] == 0)
      return observe(inputs, threads);
    const std::size_t fixed = ports[0].shape[0];
    const std::size_t samples = inputs[0].shape()[0];
    for (std::size_t first = 0, count = 0; first < samples; first += count) {
      if (stop.stop_requested()) fail(errc::cancelled, "calibration was cancelled");
      count = fixed != varying ? fixed : std::min<std::size_t>(8, samples - first);
      std::vector<network_input> batch;
      batch.reserve(inputs.size());
      for (std::size_t i = 0; i < inputs.size(); ++i)
        batch.push_back(is_batched(i) ? inputs[i].samples(first, count) : inputs[i]);
      observe(batch, threads);
    }
  }

  [[nodiscard]] graph quantized() const {
    dataflow flow = flow_;
    std::map<value_id, std::array<value_id, 2>> parameters;
    std::map<value_id, std::vector<node>> added;
    for (const auto& each : placement_.chosen) {
      const node& layer = flow_.nodes[each.layer];
      if (!parameters.contains(each.group))
        parameters[each.group] =
            on_behalf_of(layer, [&] { return parameters_of(each.group, each.floor, flow); });
      const auto [scale, zero_point] = parameters[each.group];
      const value_id stored = flow.add(nullptr);
      added[each.value] = {
          {layer.name, "QuantizeLinear", {each.value, scale, zero_point}, {stored}},
          {layer.name, "DequantizeLinear", {stored, scale, zero_point}, {flow.add(nullptr)}}};
    }
    for (const auto& [value, consumer] : placement_.consumers) {
      std::vector<value_id>& inputs = flow.nodes[consumer].inputs;
      if (added.contains(value))
        std::replace(inputs.begin(), inputs.end(), value, added[value].back().outputs[0]);
    }
    for (const std::size_t layer : placement_.layers)
      flow.nodes[layer].attributes.push_back({"quantize_weights", {1}});
    insert_after_producers(flow, added);
    return graph{std::move(flow)};
  }

 private:
  void observe(std::span<const network_input> inputs, const executor_ref& threads) {
    const network_call call{*network_, inputs, threads};
    call.run();
    std::vector<std::int64_t> counts(value_histogram::bins);
    for (std::size_t i = 0; i < observed_groups_.size(); ++i) {
      call.copy_output(flow_.outputs.size() + i, counts);
      histograms_[observed_groups_[i]].add(counts);
    }
  }

  static dataflow simplified(graph model, const network_options& limits) {
    dataflow flow = dataflow_of(std::move(model));
    if (flow.outputs.empty()) fail(errc::invalid_argument, "the graph has no output");
    fold_constants(flow, limits);
    activation_finder<OnUse...>::run(flow);
    return flow;
  }

  /// Inserting right after the producer keeps each float32 tensor's lifetime short.
  static void insert_after_producers(dataflow& flow,
                                     const std::map<value_id, std::vector<node>>& added) {
    std::vector<node> nodes;
    const auto follow = [&](const std::vector<value_id>& values) {
      for (const value_id value : values) {
        if (const auto found = added.find(value); found != added.end())
          nodes.insert(nodes.end(), found->second.begin(), found->second.end());
      }
    };
    follow(flow.input_values);
    for (const node& each : flow.nodes) {
      nodes.push_back(each);
      follow(each.outputs);
    }
    flow.nodes = std::move(nodes);
  }

  /// The constants for a group's scale and zero point.
  std::array<value_id, 2> parameters_of(value_id group, float floor, dataflow& flow) const {
    const auto found = histograms_.find(group);
    const quantization best =
        found != histograms_.end() ? found->second.best(floor) : value_histogram{}.best(floor);
    return {
        flow.add(operand::scalar(best.scale).known),
        flow.add(operand::scalar(static_cast<float>(best.zero_point), element_kind::uint8).known)};
  }

  dataflow flow_;
  qdq_placement placement_;
  std::shared_ptr<const compiled_network<>> network_;
  std::vector<value_id> observed_groups_;  ///< For each output after the graph's own.
  std::map<value_id, value_histogram> histograms_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_CALIBRATION_HPP
