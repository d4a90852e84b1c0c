// Packs each layer's weights, with the batch norms, biases and scales after it folded in.
#ifndef MILLRACE_NET_DETAIL_PASSES_PACK_LAYERS_HPP
#define MILLRACE_NET_DETAIL_PASSES_PACK_LAYERS_HPP

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/call.hpp"
#include "millrace/net/detail/passes/choose_layout.hpp"
#include "millrace/net/detail/passes/int8_weights.hpp"
#include "millrace/net/detail/passes/layer_weights.hpp"
#include "millrace/net/detail/passes/remove_unused.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class layer_packer {
 public:
  static void run(dataflow& flow, const compile_settings& settings) {
    layer_packer packer{flow};
    const std::vector<bool> channels_last = settings.forced
                                                ? std::vector<bool>(flow.nodes.size())
                                                : choose_channels_last(flow, packer.uses_);
    for (std::size_t index = 0; index < flow.nodes.size(); ++index) {
      node& each = flow.nodes[index];
      if (!is_layer(each, flow)) continue;
      on_behalf_of(each, [&] { packer.pack(each, channels_last[index], settings); });
    }
    remove_unused(flow);
  }

 private:
  explicit layer_packer(dataflow& flow) : flow_{flow}, uses_{flow} {}

  [[nodiscard]] const constant& required(value_id value, std::string_view what) const {
    if (flow_.reals(value) == nullptr) fail(errc::unsupported, what, " must be a float32 constant");
    return *flow_.reals(value);
  }

  void pack(node& given, bool channels_last, const compile_settings& settings) {
    std::optional<int8_inputs> int8 = int8_inputs_of(given, flow_, uses_);
    if (!int8) flow_.dequantize(given.inputs[1]);
    auto weights = int8 ? layer_weights<>{given, flow_.constants[given.inputs[1]]->shape,
                                          std::move(int8->weights), int8->params}
                        : layer_weights<>{given, required(given.inputs[1], "the weight tensor")};
    weights.scale(given.number("alpha", 1));
    if (const value_id bias = given.input(2); bias != no_value && !given.has(trait::has_addend)) {
      weights.set_bias(required(bias, "the bias"));
    } else if (bias != no_value &&
               (flow_.reals(bias) == nullptr ||
                !weights.fold_addend(*flow_.reals(bias), given.number("beta", 1)))) {
      return flow_.dequantize(given.inputs[1]);  // The node stays an unpacked Gemm.
    }
    uses_.release(std::span{given.inputs}.subspan(1), flow_);
    flow_.deferred.erase(given.inputs[1]);
    given.inputs = {int8 ? int8->input : given.inputs[0]};
    while (const auto index = uses_.only_consumer(given.outputs[0])) {
      node& consumer = flow_.nodes[*index];
      if (!on_behalf_of(consumer, [&] { return fold_into(weights, consumer, given.outputs[0]); }))
        break;
      uses_.release(consumer.inputs, flow_);
      given.outputs = std::exchange(consumer, {}).outputs;
    }
    given.packed = std::make_shared<const layer>(std::move(weights).pack(
        settings.forced, channels_last, settings.threads, settings.limits.max_tensor_bytes));
  }

  bool fold_into(layer_weights<>& weights, const node& consumer, value_id result) const {
    if (consumer.has(trait::normalizes_batch)) {
      const auto at = [&](std::size_t input) {
        return std::span{flow_.reals(consumer.inputs[input])->floats};
      };
      return std::all_of(consumer.inputs.begin() + 1, consumer.inputs.end(),
                         [&](value_id input) { return flow_.reals(input) != nullptr; }) &&
             weights.fold({at(1), at(2), at(3), at(4), consumer.number("epsilon", 1e-5F)});
    }
    if (!consumer.has(trait::adds | trait::multiplies)) return false;
    const constant* other = flow_.reals(other_input(consumer, result));
    return other != nullptr &&
           (consumer.has(trait::adds) ? weights.fold_addend(*other) : weights.fold_factor(*other));
  }

  dataflow& flow_;
  value_uses uses_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_PACK_LAYERS_HPP
