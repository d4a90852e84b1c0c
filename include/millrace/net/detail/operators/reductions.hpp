// Operators along an axis: reductions, CumSum, ArgMax and TopK.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_REDUCTIONS_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_REDUCTIONS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/indexing.hpp"
#include "millrace/net/detail/operators/parts.hpp"

namespace millrace::inline v1::detail {

/// A tensor in a layout that lets the line kernels vectorise along one axis.
struct axis_lines {
  axis_lines(builder& plan, const operand& x, std::size_t along) : axis{along}, order{x.order()} {
    const std::size_t count = x.without_axis(axis).count();
    const auto inner = [&] {
      return static_cast<std::size_t>(operand::packed(x.kind, x.shape, order).strides[axis]);
    };
    if (inner() < widest_vector) {
      order = x.shape[axis] < 2 * widest_vector && count >= widest_vector
                  ? with_outermost(order, axis)
                  : with_innermost(order, axis);
    }
    values = laid_out(plan, x, order);
    lines = {count / std::max<std::size_t>(inner(), 1), x.shape[axis], inner()};
  }

  /// An output of the same layout, whose axis has size `length`.
  [[nodiscard]] operand result(std::size_t length) const {
    dims shape = values.shape;
    shape[axis] = length;
    return operand::packed(values.kind, shape, order);
  }

  std::size_t axis;
  axis_order order;
  operand values;
  line_set lines;
};

/// `x` is float32. `number` is the scale factor for `sum`, or the epsilon for `standardize`.
template <class... OnUse>
operand along_axis(builder& plan, line_work work, const operand& x, std::size_t axis,
                   float number = 1) {
  const axis_lines input{plan, x, axis};
  const operand result = input.result(work <= line_work::maximum ? 1 : x.shape[axis]);
  return plan.compute(
      result, {input.values}, [work, number, lines = input.lines](const step_context& step) {
        step.share(lines.strips(), 2 * lines.length * std::min(lines.inner, widest_vector),
                   [&](index_range strips) {
                     dispatch([&](auto target) {
                       work_on_lines(target, work, number, lines, strips, step.input(),
                                     step.output());
                     });
                   });
      });
}

/// An inclusive scan of `kind` along `axis`.
template <class... OnUse>
operand accumulated(builder& plan, formula kind, const operand& x, std::size_t axis) {
  const axis_order order = with_outermost(x.order(), axis);
  const auto run = [kind, holds = x.kind, length = x.shape[axis],
                    count = x.without_axis(axis).count()](const step_context& step) {
    const std::size_t bytes = count * element_bytes(holds);
    auto* const to = step.output<std::byte>();
    std::copy_n(step.input<std::byte>(), bytes, to);
    for (std::size_t i = 1; i < length; ++i) {
      const strided_rows next{step.input<std::byte>() + i * bytes, 1};
      map_any(kind, {{{{to + (i - 1) * bytes, 1}, next, next}}, to + i * bytes, 0, 1, count},
              {holds, holds, holds, holds});
    }
  };
  return plan.compute(operand::packed(x.kind, x.shape, order), {laid_out(plan, x, order)}, run);
}

/// Reduces `axes`, and keeps each with a size of 1. A sum is multiplied by `factor`.
template <class... OnUse>
operand reduced(builder& plan, line_work work, operand x, const dims& axes, float factor = 1) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  constexpr std::array formulas{formula::add, formula::multiply, formula::minimum,
                                formula::maximum};
  constexpr std::array neutrals{0.0F, 1.0F, infinity, -infinity};
  dims kept = x.shape;
  for (const std::size_t axis : axes) kept[axis] = 1;
  if (x.count() == 0) {
    const auto which = static_cast<std::size_t>(work);
    const integer_list whole{std::array<std::int64_t, 4>{0, 1, INT64_MAX, INT64_MIN}[which]};
    const float real = x.kind == element_kind::boolean ? std::clamp(neutrals[which], 0.0F, 1.0F)
                                                       : neutrals[which] * factor;
    return (x.is_integer() ? operand::of(constant{{}, whole}) : operand::scalar(real, x.kind))
        .broadcast_to(kept);
  }
  // Axes that are adjacent in memory are merged, and reduced in one pass.
  const axis_order order = x.order();
  x = laid_out(plan, x, order);
  dims passes;
  for (const std::size_t axis : order) {
    if (x.shape[axis] == kept[axis]) continue;
    const auto follows = [&](std::size_t inner) {
      // A large channels-last map goes by rows first, so that each thread reads what it wrote.
      const bool by_rows =
          x.strides[inner] >= std::ptrdiff_t{widest_vector} && x.shape[inner] >= 14;
      return x.shape[inner] != kept[inner] && !by_rows &&
             x.strides[axis] == x.strides[inner] * static_cast<std::ptrdiff_t>(x.shape[inner]);
    };
    const auto next = std::find_if(order.begin(), order.end(), follows);
    if (next != order.end()) {
      x.shape[*next] *= std::exchange(x.shape[axis], 1);
    } else {
      passes.insert(passes.begin(), axis);
    }
  }
  for (const std::size_t axis : passes) {
    x = x.is_integer() ? accumulated(plan, formulas[static_cast<std::size_t>(work)], x, axis)
                             .sliced(axis, x.shape[axis] - 1, 1)
                       : along_axis(plan, work, x, axis, std::exchange(factor, 1.0F));
  }
  return x;
}

template <class... OnUse>
operand averaged(builder& plan, const operand& x, const dims& axes) {
  std::size_t count = 1;
  for (const std::size_t axis : axes) count *= x.shape[axis];
  if (x.is_integer()) {
    return eltwise(plan, formula::divide,
                   {reduced(plan, line_work::sum, x, axes),
                    operand::of(constant{{}, integer_list{static_cast<std::int64_t>(count)}})});
  }
  return reduced(plan, line_work::sum, x, axes, 1 / static_cast<float>(count));
}

/// Writes the indices of each line's top `count`. NaN is the largest, and ties keep their order.
template <class T>
void rank_lines(const step_context& step, std::size_t lines, std::size_t length, std::size_t count,
                bool largest) {
  const auto below = [](T a, T b) {
    return a < b || (a == a && b != b);
  };  // NOLINT(misc-redundant-expression)
  model_scratch<T> scratch;
  auto* const indices = scratch.template reserve<std::int64_t>(length);
  for (std::size_t line = 0; line < lines; ++line) {
    const T* const values = step.input<T>() + line * length;
    std::iota(indices, indices + length, std::int64_t{0});
    std::partial_sort(indices, indices + count, indices + length,
                      [&](std::int64_t a, std::int64_t b) {
                        if (below(values[a], values[b])) return !largest;
                        return below(values[b], values[a]) ? largest : a < b;
                      });
    std::copy_n(indices, count, step.output<std::int64_t>() + line * count);
  }
}

/// The indices of the `count` largest or smallest along `axis`, in order.
inline operand top_indices(builder& plan, const operand& x, std::size_t axis, std::size_t count,
                           bool largest) {
  const axis_order order = with_innermost(x.order(), axis);
  const auto run = [rank = x.is_integer() ? rank_lines<std::int64_t> : rank_lines<float>,
                    lines = x.without_axis(axis).count(), length = x.shape[axis], count, largest](
                       const step_context& step) { rank(step, lines, length, count, largest); };
  return plan.compute(operand::packed(element_kind::integer, x.sliced(axis, 0, count).shape, order),
                      {laid_out(plan, x, order)}, run);
}

/// ArgMax or ArgMin of int64 values, which float32 could not tell apart.
template <class... OnUse>
operand index_of_extreme_integer(node_call& call, std::size_t axis, bool largest) {
  const operand& x = call.input();
  if (!call.subject.flag("select_last_index")) return top_indices(call.plan, x, axis, 1, largest);
  const std::size_t last = x.shape[axis] - 1;
  return eltwise(call.plan, formula::subtract,
                 {operand::of(constant{{}, integer_list{static_cast<std::int64_t>(last)}}),
                  top_indices(call.plan, x.sliced(axis, last, last + 1, -1), axis, 1, largest)});
}

/// The axes that a Reduce node names.
inline dims reduced_axes(node_call& call) {
  const integer_list listed = known_integers(call, 1, "axes");
  if (listed.empty() && call.subject.flag("noop_with_empty_axes")) return {};
  return axes_among(listed, call.input().rank());
}

inline operand with_keepdims_applied(const node& subject, operand x, dims axes) {
  if (subject.flag("keepdims", true)) return x;
  std::sort(axes.rbegin(), axes.rend());
  for (const std::size_t axis : axes) x = x.without_axis(axis);
  return x;
}

namespace op {

/// Computes Finish(Work(Term(x))). Here `multiply` squares, and `convert` is the identity.
template <line_work Work, formula Term = formula::convert, formula Finish = formula::convert>
operand reduce(node_call& call) {
  const dims axes = reduced_axes(call);
  operand x = call.input();
  if (Term != formula::convert)
    x = eltwise(call.plan, Term, std::vector(Term == formula::multiply ? 2 : 1, x));
  x = reduced(call.plan, Work, x, axes);
  if (Finish != formula::convert) x = eltwise(call.plan, Finish, {x});
  return with_keepdims_applied(call.subject, x, axes);
}

template <class... OnUse>
operand reduce_mean(node_call& call) {
  const dims axes = reduced_axes(call);
  return with_keepdims_applied(call.subject, averaged(call.plan, call.input(), axes), axes);
}

template <class... OnUse>
operand reduce_log_sum_exp(node_call& call) {
  constexpr float most = std::numeric_limits<float>::max();
  const dims axes = reduced_axes(call);
  const operand peak = eltwise(call.plan, formula::clamp,
                               {reduced(call.plan, line_work::maximum, call.input(), axes),
                                operand::scalar(-most), operand::scalar(most)});
  const operand powers = eltwise(call.plan, formula::exp,
                                 {eltwise(call.plan, formula::subtract, {call.input(), peak})});
  const operand log =
      eltwise(call.plan, formula::log, {reduced(call.plan, line_work::sum, powers, axes)});
  return with_keepdims_applied(call.subject, eltwise(call.plan, formula::add, {log, peak}), axes);
}

/// ArgMax and ArgMin, as a minimum over the indices that hold the extreme value.
template <line_work Extreme>
operand index_of_extreme(node_call& call) {
  const operand x =
      call.input().is_byte() ? cast_to(call.plan, call.input(), element_kind::real) : call.input();
  const std::size_t axis = call.axis(0);
  constexpr std::size_t longest = std::size_t{1} << 24U;  // Indices are computed as floats.
  if (x.shape[axis] == 0) fail(errc::mismatch, "axis ", axis, " is empty");
  if (x.is_integer()) {
    return with_keepdims_applied(
        call.subject, index_of_extreme_integer(call, axis, Extreme == line_work::maximum), {axis});
  }
  if (x.shape[axis] > longest)
    fail(errc::limit_exceeded, "an axis of ", x.shape[axis], " is past the limit of ", longest);
  const operand direction = operand::scalar(call.subject.flag("select_last_index") ? -1.0F : 1.0F);
  operand indices = eltwise(call.plan, formula::multiply,
                            {counting(call.plan, x.shape[axis], element_kind::real), direction});
  while (indices.rank() < x.rank() - axis) indices = indices.with_axis(1);
  operand found = eltwise(call.plan, formula::index_if_equal,
                          {x, reduced(call.plan, Extreme, x, {axis}), indices}, element_kind::real);
  found = eltwise(call.plan, formula::abs, {reduced(call.plan, line_work::minimum, found, {axis})});
  found = cast_to(call.plan, found, element_kind::integer);
  return with_keepdims_applied(call.subject, found, {axis});
}

inline operand top_k(node_call& call) {
  const std::size_t axis = call.axis(-1);
  const operand& x = call.input();
  const integer_list given = known_integers(call, 1, "k");
  if (given.size() != 1 || static_cast<std::size_t>(given[0]) > x.shape[axis])
    fail(errc::mismatch, "it cannot take ", shape_text(given), " of ", x.shape[axis]);
  call.later_outputs.push_back(top_indices(call.plan, x, axis, static_cast<std::size_t>(given[0]),
                                           call.subject.flag("largest", true)));
  return gathered_elements(call.plan, x, call.later_outputs[0], axis);
}

template <class... OnUse>
operand cumulative_sum(node_call& call) {
  const integer_list given = known_integers(call, 1);
  if (given.size() != 1) fail(errc::corrupt, "its axis must be one number");
  const std::size_t axis = axis_among(given[0], call.input().rank());
  const std::size_t length = call.input().shape[axis];
  if (length == 0) return call.input();
  const auto in_direction = [&](const operand& x) {
    return call.subject.flag("reverse") ? x.sliced(axis, length - 1, length, -1) : x;
  };
  operand x = in_direction(call.input());
  if (call.subject.flag("exclusive")) {
    x = concat_of(call.plan,
                  {operand::scalar(0, x.kind).broadcast_to(x.sliced(axis, 0, 1).shape),
                   x.sliced(axis, 0, length - 1)},
                  axis);
  }
  return in_direction(accumulated(call.plan, formula::add, x, axis));
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_REDUCTIONS_HPP
