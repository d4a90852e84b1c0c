// Finds activations that exporters spell out in several nodes, and makes each a single node, which
// a layer can then apply itself.
#ifndef MILLRACE_NET_DETAIL_PASSES_FIND_ACTIVATIONS_HPP
#define MILLRACE_NET_DETAIL_PASSES_FIND_ACTIVATIONS_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>

#include "millrace/net/detail/passes/remove_unused.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class activation_finder {
 public:
  static void run(dataflow& flow) {
    const activation_finder finder{flow};
    for (node& each : flow.nodes) {
      if (each.kind == "Clip") finder.fix_limits(each);
      if (each.kind == "Mul") finder.try_product(each);
    }
    remove_unused(flow);
  }

 private:
  explicit activation_finder(const dataflow& flow) : flow_{flow}, uses_{flow} {}

  static bool is_near(std::optional<float> value, float wanted) {
    return value && std::abs(*value - wanted) <= 1e-6F;
  }

  /// The node that makes `value`, if it is of that kind and `value` has no other use.
  [[nodiscard]] const node* made_by(value_id value, std::string_view kind) const {
    if (value == no_value || !uses_.maker(value) || !uses_.only_reader(value)) return nullptr;
    const node& maker = flow_.nodes[*uses_.maker(value)];
    return maker.kind == kind ? &maker : nullptr;
  }

  /// x, if `value` is `kind` of x and `number`.
  [[nodiscard]] value_id without(value_id value, std::string_view kind, float number) const {
    const node* maker = made_by(value, kind);
    if (maker == nullptr) return no_value;
    if (is_near(flow_.scalar(maker->inputs[1]), number)) return maker->inputs[0];
    return kind != "Div" && is_near(flow_.scalar(maker->inputs[0]), number) ? maker->inputs[1]
                                                                            : no_value;
  }

  /// Whether `value` is 1 + erf(x / root 2).
  [[nodiscard]] bool is_gelu_gate(value_id value, value_id x) const {
    const node* erf = made_by(without(value, "Add", 1), "Erf");
    return erf != nullptr && x != no_value &&
           (without(erf->inputs[0], "Div", 1.41421356F) == x ||
            without(erf->inputs[0], "Mul", 0.70710678F) == x);
  }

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
    };
    for (std::size_t side = 0; side < 2; ++side) {
      const value_id x = product.inputs[side];
      const value_id gate = product.inputs[1 - side];
      if (const node* maker = made_by(gate, "Sigmoid"); maker != nullptr && maker->inputs[0] == x)
        return become("Swish", x);
      if (const node* maker = made_by(gate, "HardSigmoid");
          maker != nullptr && maker->inputs[0] == x &&
          is_near(maker->number("alpha", 0.2F), 1.0F / 6) &&
          is_near(maker->number("beta", 0.5F), 0.5F)) {
        return become("HardSwish", x);
      }
      // GELU's half goes with the gate, with x, or last.
      if (is_gelu_gate(without(gate, "Mul", 0.5F), x)) return become("Gelu", x);
      if (const value_id whole = without(x, "Mul", 0.5F); is_gelu_gate(gate, whole))
        return become("Gelu", whole);
      const node* doubled = is_near(flow_.scalar(gate), 0.5F) ? made_by(x, "Mul") : nullptr;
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
