// Plans a node on the bytes of its quantised inputs, where that gives what its floats would.
#ifndef MILLRACE_NET_DETAIL_PLAN_BYTE_STEPS_HPP
#define MILLRACE_NET_DETAIL_PLAN_BYTE_STEPS_HPP

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/byte_product.hpp"
#include "millrace/net/detail/operators/pool.hpp"
#include "millrace/net/detail/operators/resize.hpp"
#include "millrace/net/detail/plan/chain.hpp"
#include "millrace/net/detail/plan/values.hpp"

namespace millrace::inline v1::detail {

/// Whether each element of a node's result is one of its first input, whatever they stand for.
inline bool picks_elements(const node& given) {
  const auto is = [&](std::string_view name, std::string_view text) {
    return given.find(name) != nullptr && given.find(name)->text == text;
  };
  const bool is_nearest = given.kind == "Resize" &&
                          (given.find("mode") == nullptr || is("mode", "nearest")) &&
                          !is("coordinate_transformation_mode", "tf_crop_and_resize");
  return is_nearest || given.kind == "MaxPool" || only_moves(given.kind);
}

/// For a node whose result is rounded to bytes, perhaps after a ReLU. Returns those, having moved
/// `chain` on to them, or else nothing.
template <class... OnUse>
std::optional<operand> rounded_result(builder& plan, const node& given,
                                      planned_values<OnUse...>& values, node_chain& chain) {
  const coded* const x = given.input(0) != no_value ? values.bytes(given.inputs[0]) : nullptr;
  const coded* const y = given.input(1) != no_value ? values.bytes(given.inputs[1]) : nullptr;
  const bool adds =
      given.kind == "Add" && x != nullptr && y != nullptr && x->bytes.shape == y->bytes.shape;
  const bool pools = given.kind.ends_with("AveragePool") && x != nullptr && x->bytes.rank() > 2 &&
                     x->bytes.count(2) != 0;
  const auto is_coded = [&](value_id input) {
    return input != no_value && values.bytes(input) != nullptr;
  };
  const bool joins = given.kind == "Concat" &&
                     std::any_of(given.inputs.begin(), given.inputs.end(), is_coded) &&
                     std::count(given.inputs.begin(), given.inputs.end(), no_value) == 0;
  const bool interpolates = given.kind == "Resize" && x != nullptr && !picks_elements(given);
  const bool multiplies =
      given.kind == "MatMul" && x != nullptr && y != nullptr && can_multiply(*x, *y);
  // Attention's scale may follow from a shape, and so be known too late for `table_finder`.
  const bool scales = (given.kind == "Mul" || given.kind == "Div") && x != nullptr &&
                      given.input(1) != no_value &&
                      values.is_known_scalar(given.inputs[1], x->bytes.rank());
  const std::vector<float>* const table = table_in(given);
  if (!adds && !pools && !joins && !interpolates && !multiplies && !scales && table == nullptr)
    return std::nullopt;

  node_chain tried = chain;
  const pointwise then =
      (adds ? tried.take_activation() : std::nullopt)
          .value_or(pointwise{formula::clamp, -activation::infinity, activation::infinity});
  const std::optional<byte_coding> coding = tried.take_rounding();
  if (!coding || then.kind != formula::clamp) return std::nullopt;
  chain = tried;
  plan.begin(given.name, chain.kinds());
  if (adds)
    return bytes_added(plan, x->bytes, y->bytes, {x->coding, y->coding, *coding, then.y, then.z});
  if (pools)
    return given.kind == "AveragePool" ? average_pooled(plan, given, *x, *coding)
                                       : globally_averaged(plan, *x, *coding);
  if (table != nullptr) return looked_up_in(plan, values.plain(given.inputs[0]), *table, coding);
  if (multiplies) return bytes_multiplied(plan, *x, *y, *coding);
  if (scales) {
    const operand all =
        operand::of(std::make_shared<const constant>(dims{256}, values_of(x->coding)));
    const operand results = apply_operator(plan, given, {all, values.plain(given.inputs[1])})[0];
    return looked_up_in(plan, x->bytes, constant_of(plan, results)->floats, coding);
  }
  if (interpolates) {
    node_call call{plan, given, values.inputs_of(given, true)};
    return resized(call, x->coding, *coding);
  }
  std::vector<std::optional<operand>> parts;
  parts.reserve(given.inputs.size());
  for (const value_id input : given.inputs) {
    parts.emplace_back(
        is_coded(input)
            ? recoded(plan, *values.bytes(input), *coding)
            : rounded_to(plan, cast_to(plan, values.plain(input), element_kind::real), *coding));
  }
  return apply_operator(plan, given, std::move(parts))[0];
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_BYTE_STEPS_HPP
