// Fuses activations that exporters decompose into several nodes back into one node, which a layer
// can then apply as a post-op.
#ifndef MILLRACE_NET_DETAIL_PASSES_FIND_ACTIVATIONS_HPP
#define MILLRACE_NET_DETAIL_PASSES_FIND_ACTIVATIONS_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>

#include "millrace/net/detail/operators/elementwise.hpp"
#include "millrace/net/detail/passes/remove_unused.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class activation_finder {
 public:
  static void run(dataflow& flow) {
    const activation_finder finder{flow};
    for (node& each : flow.nodes) {
      if (each.op->function) finder.fix_limits(each);
      if (each.has(trait::multiplies)) finder.try_product(each);
    }
    remove_unused(flow);
  }

 private:
  explicit activation_finder(const dataflow& flow) : flow_{flow}, uses_{flow} {}

  static bool is_near(std::optional<float> value, float wanted) {
    return value && std::abs(*value - wanted) <= 1e-6F;
  }

  /// The producer of `value`, if it has that trait and `value` has no other use.
  [[nodiscard]] const node* sole_use_producer(value_id value, trait kind) const {
    const node* producer = producer_of(value, flow_, uses_);
    return producer != nullptr && producer->has(kind) && uses_.only_consumer(value) ? producer
                                                                                    : nullptr;
  }

  /// Matches `value` = wanted(x). Returns x, or `no_value`.
  [[nodiscard]] value_id argument_of(value_id value, const pointwise& wanted) const {
    const node* producer = sole_use_producer(value, trait::elementwise);
    const auto found = producer != nullptr ? pointwise_of(*producer) : std::nullopt;
    return found && found->kind == wanted.kind && is_near(found->y, wanted.y) &&
                   is_near(found->z, wanted.z)
               ? producer->inputs[0]
               : no_value;
  }

  /// Matches `value` = x `kind` `number`, such as x + 1. Returns x, or `no_value`.
  [[nodiscard]] value_id without(value_id value, trait kind, float number) const {
    const node* producer = sole_use_producer(value, kind);
    if (producer == nullptr) return no_value;
    if (is_near(flow_.scalar(producer->inputs[1]), number)) return producer->inputs[0];
    return kind != trait::divides && is_near(flow_.scalar(producer->inputs[0]), number)
               ? producer->inputs[1]
               : no_value;
  }

  /// Whether `value` is 1 + erf(x / sqrt(2)).
  [[nodiscard]] bool is_gelu_gate(value_id value, value_id x) const {
    const value_id scaled = argument_of(without(value, trait::adds, 1), {formula::erf});
    return x != no_value && (without(scaled, trait::divides, 1.41421356F) == x ||
                             without(scaled, trait::multiplies, 0.70710678F) == x);
  }

  /// Turns constant inputs, which only Clip has, into attributes.
  void fix_limits(node& clip) const {
    constexpr std::array names{"min", "max"};
    for (std::size_t i = 1; i < clip.inputs.size(); ++i) {
      const std::optional<float> limit = flow_.scalar(clip.inputs[i]);
      if (!limit) continue;
      clip.attributes.insert(clip.attributes.begin(), {.name = names[i - 1], .numbers = {*limit}});
      clip.inputs[i] = no_value;
    }
  }

  void try_product(node& product) const {
    const auto become = [&](const char* kind, value_id x) {
      product = {product.name, kind, {x}, product.outputs};
      product.op = find_operator(kind);
    };
    for (std::size_t side = 0; side < 2; ++side) {
      const value_id x = product.inputs[side];
      const value_id gate = product.inputs[1 - side];
      if (argument_of(gate, {formula::sigmoid}) == x) return become("Swish", x);
      if (argument_of(gate, {formula::hard_sigmoid, 1.0F / 6, 0.5F}) == x)
        return become("HardSwish", x);
      // GELU's factor of 0.5 multiplies the gate, x, or their product.
      if (is_gelu_gate(without(gate, trait::multiplies, 0.5F), x)) return become("Gelu", x);
      if (const value_id whole = without(x, trait::multiplies, 0.5F); is_gelu_gate(gate, whole))
        return become("Gelu", whole);
      const node* doubled =
          is_near(flow_.scalar(gate), 0.5F) ? sole_use_producer(x, trait::multiplies) : nullptr;
      for (std::size_t i = 0; doubled != nullptr && i < 2; ++i) {
        if (is_gelu_gate(doubled->inputs[1 - i], doubled->inputs[i]))
          return become("Gelu", doubled->inputs[i]);
      }
    }
  }

  const dataflow& flow_;
  value_uses uses_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PASSES_FIND_ACTIVATIONS_HPP
