// Plans a DQ-operator-Q pattern as one step on the quantised tensors.
#ifndef MILLRACE_NET_DETAIL_PLAN_BYTE_STEPS_HPP
#define MILLRACE_NET_DETAIL_PLAN_BYTE_STEPS_HPP

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/byte_product.hpp"
#include "millrace/net/detail/operators/pool.hpp"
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

/// Plans a node whose output goes to a QuantizeLinear.
template <class... OnUse>
class byte_step_planner {
 public:
  byte_step_planner(builder& plan, const node& given, planned_values<OnUse...>& values,
                    node_chain& chain)
      : plan_{plan},
        given_{given},
        values_{values},
        chain_{chain},
        x_{bytes_of(given.input(0))},
        y_{bytes_of(given.input(1))} {}

  /// Returns the quantised output and extends the chain over the fused nodes. Empty if none fuse.
  std::optional<operand> plan() && {
    if (given_.has(trait::adds) && x_ != nullptr && y_ != nullptr &&
        x_->bytes.shape == y_->bytes.shape)
      return added();
    const maker make = maker_of();
    node_chain tried = chain_;
    const std::optional<quant_params> coding =
        make != nullptr ? tried.take_rounding() : std::nullopt;
    if (!coding) return std::nullopt;
    move_on(tried);
    return (this->*make)(*coding);
  }

 private:
  using maker = operand (byte_step_planner::*)(const quant_params&) const;

  [[nodiscard]] maker maker_of() const {
    if (table_in(given_) != nullptr) return &byte_step_planner::looked_up;
    if (given_.has(trait::concatenates) && can_join()) return &byte_step_planner::joined;
    if (x_ == nullptr) return nullptr;
    if (given_.has(trait::averages) && x_->bytes.rank() > 2 && x_->bytes.count(2) != 0)
      return &byte_step_planner::averaged;
    if (given_.has(trait::resizes) && !picks_elements(given_))
      return &byte_step_planner::interpolated;
    if (given_.has(trait::multiplies_matrices) && !given_.has(trait::has_addend) && y_ != nullptr &&
        can_multiply(*x_, *y_))
      return &byte_step_planner::multiplied;
    const bool scales = given_.has(trait::multiplies | trait::divides) &&
                        given_.input(1) != no_value &&
                        values_.is_known_scalar(given_.inputs[1], x_->bytes.rank());
    return scales ? &byte_step_planner::scaled : nullptr;
  }

  [[nodiscard]] const coded* bytes_of(value_id input) const {
    return input != no_value ? values_.bytes(input) : nullptr;
  }

  void move_on(const node_chain& tried) const {
    chain_ = tried;
    plan_.begin(given_.name, chain_.kinds());
  }

  /// A ReLU or Clip may come between the Add and the QuantizeLinear.
  [[nodiscard]] std::optional<operand> added() const {
    node_chain tried = chain_;
    const pointwise then = tried.take_activation().value_or(
        pointwise{formula::clamp, -activation::infinity, activation::infinity});
    const std::optional<quant_params> coding = tried.take_rounding();
    if (!coding || then.kind != formula::clamp) return std::nullopt;
    move_on(tried);
    return bytes_added(plan_, x_->bytes, y_->bytes,
                       {x_->coding, y_->coding, *coding, then.y, then.z});
  }

  [[nodiscard]] operand looked_up(const quant_params& coding) const {
    return looked_up_in(plan_, values_.plain(given_.inputs[0]), *table_in(given_), coding);
  }

  [[nodiscard]] bool can_join() const {
    return std::ranges::count(given_.inputs, no_value) == 0 &&
           std::ranges::any_of(given_.inputs,
                               [&](value_id input) { return bytes_of(input) != nullptr; });
  }

  [[nodiscard]] operand joined(const quant_params& coding) const {
    std::vector<std::optional<operand>> parts;
    parts.reserve(given_.inputs.size());
    for (const value_id input : given_.inputs) {
      const coded* const bytes = bytes_of(input);
      parts.emplace_back(bytes != nullptr
                             ? recoded(plan_, *bytes, coding)
                             : rounded_to(plan_,
                                          cast_to(plan_, values_.plain(input), element_kind::real),
                                          coding));
    }
    return apply_operator(plan_, given_, std::move(parts))[0];
  }

  [[nodiscard]] operand averaged(const quant_params& coding) const {
    return given_.has(trait::pools) ? average_pooled(plan_, given_, *x_, coding)
                                    : globally_averaged(plan_, *x_, coding);
  }

  [[nodiscard]] operand interpolated(const quant_params& coding) const {
    node_call call{plan_, given_, values_.inputs_of(given_, true)};
    return resized(call, x_->coding, coding);
  }

  [[nodiscard]] operand multiplied(const quant_params& coding) const {
    return bytes_multiplied(plan_, *x_, *y_, coding);
  }

  /// Attention's scale may follow from a shape, and so be known too late for `table_finder`.
  [[nodiscard]] operand scaled(const quant_params& coding) const {
    const operand all =
        operand::of(std::make_shared<const constant>(dims{256}, values_of(x_->coding)));
    const operand results =
        apply_operator(plan_, given_, {all, values_.plain(given_.inputs[1])})[0];
    return looked_up_in(plan_, x_->bytes, constant_of(plan_, results)->floats, coding);
  }

  builder& plan_;
  const node& given_;
  planned_values<OnUse...>& values_;
  node_chain& chain_;
  const coded* x_;  ///< Inputs 0 and 1; null unless quantised.
  const coded* y_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_BYTE_STEPS_HPP
