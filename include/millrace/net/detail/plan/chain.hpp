// A run of nodes that are fused into one step. Each is the only consumer of the one before.
#ifndef MILLRACE_NET_DETAIL_PLAN_CHAIN_HPP
#define MILLRACE_NET_DETAIL_PLAN_CHAIN_HPP

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "millrace/net/detail/operators/elementwise.hpp"
#include "millrace/net/detail/passes/uses.hpp"

namespace millrace::inline v1::detail {

/// To match speculatively, extend a copy, and assign it back on success.
class node_chain {
 public:
  node_chain(const dataflow& flow, const value_uses& uses, const node& first)
      : flow_{&flow}, uses_{&uses}, value_{first.outputs[0]}, kinds_{first.kind} {}

  /// The last node's output.
  [[nodiscard]] value_id value() const noexcept { return value_; }
  /// Such as "Conv+Add+Relu". Q/DQ nodes are omitted.
  [[nodiscard]] const std::string& kinds() const noexcept { return kinds_; }
  [[nodiscard]] const std::vector<std::size_t>& taken() const noexcept { return taken_; }

  /// The only consumer of `value()`, if it has the trait `kind` or `kind` is none.
  [[nodiscard]] const node* next(trait kind = trait::none) const {
    const auto index = uses_->only_consumer(value_);
    return index && (kind == trait::none || flow_->nodes[*index].has(kind)) ? &flow_->nodes[*index]
                                                                            : nullptr;
  }

  void take() {
    const node& consumer = flow_->nodes[taken_.emplace_back(*uses_->only_consumer(value_))];
    if (!is_quantize(consumer) && !is_dequantize(consumer)) kinds_ += "+" + consumer.kind;
    value_ = consumer.outputs[0];
  }

  /// Each `take_*` appends the next node if it is of that kind, and returns its parameters.
  std::optional<pointwise> take_activation() {
    const node* consumer = next();
    const auto found =
        consumer != nullptr && consumer->input(1) == no_value && consumer->input(2) == no_value
            ? pointwise_of(*consumer)
            : std::nullopt;
    if (found) take();
    return found;
  }

  std::optional<quant_params> take_qdq(trait kind, element_kind input = element_kind::real) {
    const auto found =
        next(kind) != nullptr ? quant_params_of(*next(), *flow_, input) : std::nullopt;
    if (found) take();
    return found;
  }

  std::optional<quant_params> take_quantize() { return take_qdq(trait::quantizes); }

 private:
  const dataflow* flow_;
  const value_uses* uses_;
  value_id value_;
  std::string kinds_;
  std::vector<std::size_t> taken_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_CHAIN_HPP
