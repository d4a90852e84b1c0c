// Elementwise operators with broadcasting: arithmetic, comparisons, activations and casts.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_ELEMENTWISE_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_ELEMENTWISE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/element_codes.hpp"
#include "millrace/net/detail/operators/copy.hpp"
#include "millrace/net/detail/operators/integers.hpp"
#include "millrace/net/detail/operators/quantized_operand.hpp"

namespace millrace::inline v1::detail {

/// `kinds` holds the three input types, then the output type.
template <class... OnUse>
void map_any(formula kind, const element_block& block, const std::array<element_kind, 4>& kinds) {
  if (std::count(kinds.begin(), kinds.end(), element_kind::integer) != 0)
    return map_integers(kind, block, kinds);
  dispatch([&](auto target) { map_block(target, kind, block); });
}

inline element_kind result_kind(formula kind, const std::vector<operand>& in) {
  const std::size_t first = kind == formula::select ? 1 : 0;
  for (std::size_t i = first; i < in.size(); ++i) {
    if (in[i].is_integer() != in[first].is_integer())
      fail(errc::corrupt, "its inputs differ in type");
  }
  return kind >= formula::equal && kind <= formula::less_or_equal ? element_kind::boolean
                                                                  : in[first].kind;
}

/// The output takes the layout of the first non-constant input that has the output's shape.
template <class... OnUse>
operand eltwise(builder& plan, formula kind, std::vector<operand> in,
                std::optional<element_kind> gives = {}) {
  dims shape;
  for (const operand& each : in) shape = broadcast_shape(shape, each.shape);
  plan.require_size(shape);
  const auto leader = std::find_if(in.begin(), in.end(), [&](const operand& each) {
    return !each.known && each.shape == shape;
  });
  const axis_order order = leader != in.end() ? leader->order() : row_major(shape.size());
  const operand result = operand::packed(gives ? *gives : result_kind(kind, in), shape, order);
  const step_details details{
      .may_overwrite = leader != in.end() ? static_cast<std::size_t>(leader - in.begin()) : 0};
  if (result.is_integer()) evaluated(kind, 1, 1, 1);  // Throws now for a float-only formula.

  in.resize(3, operand::scalar(0));
  const auto innermost =
      std::find_if(order.rbegin(), order.rend(), [&](std::size_t axis) { return shape[axis] > 1; });
  for (operand& each : in) {
    dims padded = each.shape;
    padded.insert(padded.begin(), shape.size() - each.rank(), 1);
    each = each.broadcast_to(padded);
    if (innermost != order.rend() && padded[*innermost] > 1 && each.strides[*innermost] != 0 &&
        each.strides[*innermost] != 1) {
      each = laid_out(plan, each, order);
    }
    each = each.broadcast_to(shape);
  }
  const auto run = [kind, walk = strided_walk{{result, in[0], in[1], in[2]}},
                    kinds = std::array{in[0].kind, in[1].kind, in[2].kind, result.kind}](
                       const step_context& step) {
    walk.for_each_block(step, [&](const strided_walk::offsets& start, std::size_t rows,
                                  std::size_t count) {
      const auto bytes = [&](std::size_t i) {
        return static_cast<std::ptrdiff_t>(element_bytes(kinds[i]));
      };
      element_block block{
          {}, step.output<std::byte>() + start[0] * bytes(3), walk.rows().strides[0], rows, count};
      for (std::size_t i = 0; i < 3; ++i) {
        block.in[i] = {step.input<std::byte>(i) + start[i + 1] * bytes(i),
                       walk.columns().strides[i + 1], walk.rows().strides[i + 1]};
      }
      map_any(kind, block, kinds);
    });
  };
  return plan.compute(result, in, run, details);
}

template <class... OnUse>
operand cast_to(builder& plan, operand value, element_kind kind) {
  if (value.is_byte() && is_byte(kind)) return value.as(kind);
  if (value.is_byte())
    value = dequantized(plan, {value, identity_quantization(value.kind)}, "Cast");
  if (is_byte(kind))
    return wrapped_to_bytes(plan,
                            value.is_integer()
                                ? value
                                : eltwise(plan, formula::convert, {value}, element_kind::integer),
                            kind);
  if (kind == element_kind::boolean && value.kind != kind)
    return eltwise(plan, formula::not_equal, {value, operand::scalar(0, value.kind)});
  if (value.is_integer() == (kind == element_kind::integer)) return value.as(kind);
  return eltwise(plan, formula::convert, {value}, kind);
}

/// The vector 0, 1, ..., `count` - 1.
inline operand counting(builder& plan, std::size_t count, element_kind kind) {
  return plan.compute(operand::packed(kind, {count}), {}, [count, kind](const step_context& step) {
    if (kind == element_kind::integer)
      return std::iota(step.output<std::int64_t>(), step.output<std::int64_t>() + count,
                       std::int64_t{0});
    for (std::size_t i = 0; i < count; ++i) step.output()[i] = static_cast<float>(i);
  });
}

/// The function of a unary operator, with the node's attributes. Empty for any other operator.
inline std::optional<pointwise> pointwise_of(const node& given) {
  if (given.op == nullptr || !given.op->function) return std::nullopt;
  const auto [kind, y, z] = *given.op->function;
  if (kind == formula::gelu)
    return {{given.choice("approximate", {"none", "tanh"}) == "none" ? kind : formula::gelu_tanh}};
  const std::string_view names = given.op->attributes;
  const std::size_t space = std::min(names.find(' '), names.size());
  return {{kind, given.number(names.substr(0, space), y),
           space == names.size() ? z : given.number(names.substr(space + 1), z)}};
}

/// The type that a Cast asks for.
inline element_kind cast_target(const node& given) {
  const element_code type = element_code_of(given.integer("to", 0));
  if (!type.is_computed) fail(errc::unsupported, "type ", type.name);
  return type.kind;
}

namespace op {

/// Clip's inputs override its attributes.
template <class... OnUse>
operand unary(node_call& call) {
  const pointwise action = *pointwise_of(call.subject);
  const auto argument = [&](std::size_t index, float fixed) {
    if (call.has(index)) return call.input(index);
    if (!call.input().is_integer()) return operand::scalar(fixed);
    return operand::of(constant{{}, integer_list{fixed >= 0x1p63F ? INT64_MAX : truncated(fixed)}});
  };
  return eltwise(call.plan, action.kind,
                 {call.input(), argument(1, action.y), argument(2, action.z)});
}

/// A left fold of `Kind` over all inputs.
template <formula Kind>
operand combined(node_call& call) {
  operand result = call.input();
  for (std::size_t i = 1; i < call.inputs.size(); ++i)
    result = eltwise(call.plan, Kind, {result, call.input(i)});
  return result;
}

template <formula Kind>
operand reversed(node_call& call) {
  return eltwise(call.plan, Kind, {call.input(1), call.input(0)});
}

template <class... OnUse>
operand mean(node_call& call) {
  return eltwise(
      call.plan, formula::divide,
      {combined<formula::add>(call), operand::scalar(static_cast<float>(call.inputs.size()))});
}

template <class... OnUse>
operand power(node_call& call) {
  const operand& base = call.input();
  const element_kind common =
      base.is_integer() && call.input(1).is_integer() ? element_kind::integer : element_kind::real;
  return cast_to(
      call.plan,
      eltwise(call.plan, formula::power,
              {cast_to(call.plan, base, common), cast_to(call.plan, call.input(1), common)}),
      base.kind);
}

template <class... OnUse>
operand mod(node_call& call) {
  return eltwise(call.plan, call.subject.flag("fmod") ? formula::remainder : formula::modulo,
                 call.all_inputs());
}

template <formula Kind>
operand applied(node_call& call) {
  return eltwise(call.plan, Kind, call.all_inputs());
}

template <class... OnUse>
operand reciprocal(node_call& call) {
  return eltwise(call.plan, formula::divide, {operand::scalar(1), call.reals()});
}

template <class... OnUse>
operand negation(node_call& call) {
  return eltwise(call.plan, formula::equal, {call.reals(), operand::scalar(0)});
}

template <class... OnUse>
operand is_nan(node_call& call) {
  return eltwise(call.plan, formula::not_equal, {call.input(), call.input()});
}

template <class... OnUse>
operand softsign(node_call& call) {
  const operand size = eltwise(call.plan, formula::abs, {call.reals()});
  return eltwise(call.plan, formula::divide,
                 {call.input(), eltwise(call.plan, formula::add, {size, operand::scalar(1)})});
}

/// Cast and CastLike. The importer gives CastLike the attribute "to", for narrow types.
template <class... OnUse>
operand cast(node_call& call) {
  operand x = cast_to(call.plan, call.input(),
                      call.has(1) ? call.input(1).kind : cast_target(call.subject));
  const element_code type = element_code_of(call.subject.integer("to", 0));
  if (!type.is_narrow() || type.kind != x.kind) return x;
  return eltwise(call.plan, formula::narrow,
                 {x, operand::scalar(type.name == "bfloat16" ? 1 : 0, x.kind)});
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_ELEMENTWISE_HPP
