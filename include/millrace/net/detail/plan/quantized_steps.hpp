// Plans a DQ-operator-Q pattern as one step on the quantised tensors.
#ifndef MILLRACE_NET_DETAIL_PLAN_QUANTIZED_STEPS_HPP
#define MILLRACE_NET_DETAIL_PLAN_QUANTIZED_STEPS_HPP

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/pool.hpp"
#include "millrace/net/detail/operators/quantized_product.hpp"
#include "millrace/net/detail/operators/resize.hpp"
#include "millrace/net/detail/plan/chain.hpp"
#include "millrace/net/detail/plan/values.hpp"

namespace millrace::inline v1::detail {

/// Whether a node only selects elements of its first input, and so keeps their quantisation.
inline bool picks_elements(const node& given) {
  if (given.has(trait::resizes)) {
    const resize_modes modes{given};
    return modes.mode == "nearest" && !modes.crops();
  }
  return given.has(trait::moves_only | trait::pools) && !given.has(trait::averages);
}

/// Plans a node whose output goes to a QuantizeLinear, or a MatMul of two quantised tensors.
template <class... OnUse>
class quantized_step_planner {
 public:
  quantized_step_planner(builder& plan, const node& given, planned_values<OnUse...>& values,
                         node_chain& chain)
      : plan_{plan},
        given_{given},
        values_{values},
        chain_{chain},
        x_{quantized_input(given.input(0))},
        y_{quantized_input(given.input(1))} {}

  /// Returns the quantised output and extends the chain over the fused nodes. Empty if none fuse.
  std::optional<operand> plan() && {
    if (given_.has(trait::adds) && x_ != nullptr && y_ != nullptr &&
        x_->data.shape == y_->data.shape)
      return added();
    if (given_.has(trait::multiplies_matrices) && !given_.has(trait::has_addend) && x_ != nullptr &&
        y_ != nullptr && can_multiply(*x_, *y_))
      return quantized_product(plan_, *x_, *y_, chain_.take_quantize());
    const step_factory make = choose_factory();
    node_chain tried = chain_;
    const std::optional<quant_params> params =
        make != nullptr ? tried.take_quantize() : std::nullopt;
    if (!params) return std::nullopt;
    commit(tried);
    return (this->*make)(*params);
  }

 private:
  using step_factory = operand (quantized_step_planner::*)(const quant_params&) const;

  [[nodiscard]] step_factory choose_factory() const {
    if (table_in(given_) != nullptr) return &quantized_step_planner::looked_up;
    if (given_.has(trait::concatenates) && can_concatenate())
      return &quantized_step_planner::concat_of;
    if (x_ == nullptr) return nullptr;
    if (given_.has(trait::averages) && x_->data.rank() > 2 && x_->data.count(2) != 0)
      return &quantized_step_planner::averaged;
    if (given_.has(trait::resizes) && !picks_elements(given_))
      return &quantized_step_planner::interpolated;
    const bool scales = given_.has(trait::multiplies | trait::divides) &&
                        given_.input(1) != no_value &&
                        values_.is_known_scalar(given_.inputs[1], x_->data.rank());
    return scales ? &quantized_step_planner::scaled : nullptr;
  }

  [[nodiscard]] const quantized_operand* quantized_input(value_id input) const {
    return input != no_value ? values_.quantized(input) : nullptr;
  }

  void commit(const node_chain& tried) const {
    chain_ = tried;
    plan_.begin(given_.name, chain_.kinds());
  }

  /// A ReLU or Clip may come between the Add and the QuantizeLinear.
  [[nodiscard]] std::optional<operand> added() const {
    node_chain tried = chain_;
    const pointwise clamp = tried.take_activation().value_or(
        pointwise{formula::clamp, -activation::infinity, activation::infinity});
    const std::optional<quant_params> params = tried.take_quantize();
    if (!params || clamp.kind != formula::clamp) return std::nullopt;
    commit(tried);
    return quantized_sum(plan_, x_->data, y_->data,
                         {x_->params, y_->params, *params, clamp.y, clamp.z});
  }

  [[nodiscard]] operand looked_up(const quant_params& params) const {
    return looked_up_in(plan_, values_.plain(given_.inputs[0]), *table_in(given_), params);
  }

  [[nodiscard]] bool can_concatenate() const {
    return std::ranges::count(given_.inputs, no_value) == 0 &&
           std::ranges::any_of(given_.inputs,
                               [&](value_id input) { return quantized_input(input) != nullptr; });
  }

  [[nodiscard]] operand concat_of(const quant_params& params) const {
    std::vector<std::optional<operand>> parts;
    parts.reserve(given_.inputs.size());
    for (const value_id input : given_.inputs) {
      const quantized_operand* const quantized = quantized_input(input);
      parts.emplace_back(
          quantized != nullptr
              ? requantized(plan_, *quantized, params)
              : quantized_to(plan_, cast_to(plan_, values_.plain(input), element_kind::real),
                             params));
    }
    return apply_operator(plan_, given_, std::move(parts))[0];
  }

  [[nodiscard]] operand averaged(const quant_params& params) const {
    return given_.has(trait::pools) ? average_pooled(plan_, given_, *x_, params)
                                    : globally_averaged(plan_, *x_, params);
  }

  [[nodiscard]] operand interpolated(const quant_params& params) const {
    node_call call{plan_, given_, values_.inputs_of(given_, true)};
    return resized(call, x_->params, params);
  }

  /// Attention's scale may follow from a shape, and so be known too late for `table_finder`.
  [[nodiscard]] operand scaled(const quant_params& params) const {
    const operand all =
        operand::of(std::make_shared<const constant>(dims{256}, dequantized_table(x_->params)));
    const operand results =
        apply_operator(plan_, given_, {all, values_.plain(given_.inputs[1])})[0];
    return looked_up_in(plan_, x_->data, constant_of(plan_, results)->floats, params);
  }

  builder& plan_;
  const node& given_;
  planned_values<OnUse...>& values_;
  node_chain& chain_;
  const quantized_operand* x_;  ///< Inputs 0 and 1; null unless quantised.
  const quantized_operand* y_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_QUANTIZED_STEPS_HPP
