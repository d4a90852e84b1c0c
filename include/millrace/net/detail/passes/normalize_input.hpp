// Prepends pixel normalisation to a graph, as a lookup table that a QuantizeLinear can fuse into.
#ifndef MILLRACE_NET_DETAIL_PASSES_NORMALIZE_INPUT_HPP
#define MILLRACE_NET_DETAIL_PASSES_NORMALIZE_INPUT_HPP

#include <cmath>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/quantized_operand.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
void normalize_input(dataflow& flow, std::span<const float> mean,
                     std::span<const float> deviation) {
  if (flow.inputs.empty() || flow.inputs[0].kind != element_kind::real) {
    fail(errc::invalid_argument, "pixels can stand only for a first input of reals");
  }
  if (mean.empty() || mean.size() != deviation.size()) {
    fail(errc::invalid_argument, "there are ", mean.size(), " means and ", deviation.size(),
         " deviations; give one of each, or one for each channel");
  }
  std::vector<float> table;
  for (std::size_t channel = 0; channel < mean.size(); ++channel) {
    if (!(std::isfinite(mean[channel]) && mean[channel] <= 1 && deviation[channel] > 0 &&
          deviation[channel] <= 10)) {
      fail(errc::invalid_argument, "a mean of ", mean[channel], " and a deviation of ",
           deviation[channel], " do not suit pixels from 0 to 1");
    }
    for (int pixel = 0; pixel < 256; ++pixel)
      table.push_back((static_cast<float>(pixel) / 255 - mean[channel]) / deviation[channel]);
  }
  const value_id pixels = flow.input_values[0];
  const value_id reals = flow.add(nullptr);
  for (node& each : flow.nodes) std::replace(each.inputs.begin(), each.inputs.end(), pixels, reals);
  std::replace(flow.output_values.begin(), flow.output_values.end(), pixels, reals);
  node lookup = table_node<OnUse...>(flow.inputs[0].name, "Normalize", pixels, reals, table);
  // For `write_onnx`, which stores the arithmetic.
  lookup.attributes.push_back({"mean", {}, {mean.begin(), mean.end()}});
  lookup.attributes.push_back({"deviation", {}, {deviation.begin(), deviation.end()}});
  flow.nodes.insert(flow.nodes.begin(), std::move(lookup));
  flow.inputs[0].kind = element_kind::uint8;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_NORMALIZE_INPUT_HPP
