// Softmax, and the normalisations that are not folded into a layer.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_NORMALIZATION_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_NORMALIZATION_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/reductions.hpp"

namespace millrace::inline v1::detail {

/// Applies `work` along the axes from `axis` on, flattened into one.
template <class... OnUse>
operand along_last_axes(builder& plan, line_work work, const operand& x, std::size_t axis,
                        float number = 1) {
  dims shape = x.shape;
  shape.resize(axis);
  shape.push_back(x.count(axis));
  return reshaped(plan, along_axis(plan, work, reshaped(plan, x, shape), axis, number), x.shape);
}

inline dims axes_from(std::size_t first, std::size_t rank) {
  dims axes(rank - std::min(first, rank));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

/// An input with a value for each channel of `x`, shaped to broadcast over it.
inline operand per_channel(const node_call& call, std::size_t index, const operand& x) {
  operand list = call.reals(index);
  if (x.rank() < 2 || list.shape != dims{x.shape[1]}) {
    fail(errc::mismatch, "the input of shape ", shape_text(x.shape), " must have ", list.count(),
         " channels");
  }
  while (list.rank() + 1 < x.rank()) list = list.with_axis(1);
  return list;
}

namespace op {

template <line_work Work>
operand softmax(node_call& call) {
  if (call.subject.opset < 13) return along_last_axes(call.plan, Work, call.reals(), call.axis(1));
  return along_axis(call.plan, Work, call.reals(), call.axis(-1));
}

inline float epsilon_of(const node_call& call) { return call.subject.number("epsilon", 1e-5F); }

template <class... OnUse>
operand batch_normalization(node_call& call) {
  const auto list = [&](std::size_t index) { return per_channel(call, index, call.reals()); };
  const auto map = [&](formula kind, std::vector<operand> in) {
    return eltwise(call.plan, kind, std::move(in));
  };
  const operand deviation =
      map(formula::sqrt, {map(formula::add, {list(4), operand::scalar(epsilon_of(call))})});
  const operand factor = map(formula::divide, {list(1), deviation});
  return map(formula::multiply_add,
             {call.input(), factor,
              map(formula::subtract, {list(2), map(formula::multiply, {list(3), factor})})});
}

/// One over the root of the mean square of `x` over `axes`.
template <class... OnUse>
operand inverse_deviation(node_call& call, const operand& x, const dims& axes) {
  const operand squares = averaged(call.plan, eltwise(call.plan, formula::multiply, {x, x}), axes);
  const operand deviation =
      eltwise(call.plan, formula::sqrt,
              {eltwise(call.plan, formula::add, {squares, operand::scalar(epsilon_of(call))})});
  return eltwise(call.plan, formula::divide, {operand::scalar(1), deviation});
}

template <class... OnUse>
operand layer_normalization(node_call& call) {
  const operand& x = call.reals();
  const std::size_t axis = call.axis(-1);
  if (call.subject.outputs.size() > 1) {
    const dims axes = axes_from(axis, x.rank());
    const operand mean = averaged(call.plan, x, axes);
    call.later_outputs = {
        mean, inverse_deviation(call, eltwise(call.plan, formula::subtract, {x, mean}), axes)};
  }
  const operand standard =
      along_last_axes(call.plan, line_work::standardize, x, axis, epsilon_of(call));
  return eltwise(call.plan, formula::multiply_add,
                 {standard, call.reals(1), call.has(2) ? call.reals(2) : operand::scalar(0)});
}

template <class... OnUse>
operand rms_normalization(node_call& call) {
  const operand factor =
      inverse_deviation(call, call.reals(), axes_from(call.axis(-1), call.input().rank()));
  return eltwise(call.plan, formula::multiply,
                 {eltwise(call.plan, formula::multiply, {call.input(), factor}), call.reals(1)});
}

template <class... OnUse>
operand lp_normalization(node_call& call) {
  const operand& x = call.reals();
  const std::int64_t p = call.subject.integer("p", 2);
  if (p != 1 && p != 2) fail(errc::unsupported, "attribute p=", p);
  operand norm = p == 1 ? eltwise(call.plan, formula::abs, {x})
                        : eltwise(call.plan, formula::multiply, {x, x});
  norm = reduced(call.plan, line_work::sum, norm, {call.axis(-1)});
  if (p == 2) norm = eltwise(call.plan, formula::sqrt, {norm});
  // A norm of 0 gives zeros.
  norm = eltwise(call.plan, formula::select, {norm, norm, operand::scalar(activation::infinity)});
  return eltwise(call.plan, formula::divide, {x, norm});
}

template <class... OnUse>
operand local_response_normalization(node_call& call) {
  const operand& x = call.reals();
  const std::size_t channels = x.shape[axis_among(1, x.rank())];
  const std::int64_t size = call.subject.integer("size", 0);
  if (size < 1) fail(errc::corrupt, "its size is ", size);
  if (x.count() == 0) return x;
  const auto zeros = [&](std::int64_t count) {
    return operand::scalar(0).broadcast_to(
        x.sliced(1, 0, std::min(static_cast<std::size_t>(count), channels - 1)).shape);
  };
  const operand squares = concat_of(
      call.plan,
      {zeros((size - 1) / 2), eltwise(call.plan, formula::multiply, {x, x}), zeros(size / 2)}, 1);
  operand y = squares.sliced(1, 0, channels);
  for (std::size_t first = 1; first + channels <= squares.shape[1]; ++first)
    y = eltwise(call.plan, formula::add, {y, squares.sliced(1, first, channels)});
  const float alpha = call.subject.number("alpha", 1e-4F) / static_cast<float>(size);
  const float bias = call.subject.number("bias", 1);
  const operand exponent = operand::scalar(-call.subject.number("beta", 0.75F));
  const auto apply = [&](formula kind, std::vector<operand> in) {
    return eltwise(call.plan, kind, std::move(in));
  };
  y = apply(formula::multiply_add, {y, operand::scalar(alpha), operand::scalar(bias)});
  // The logarithm and the exponential use vectors, and a power does not, but they need a positive
  // base.
  y = alpha >= 0 && bias > 0
          ? apply(formula::exp, {apply(formula::multiply, {apply(formula::log, {y}), exponent})})
          : apply(formula::power, {y, exponent});
  return apply(formula::multiply, {x, y});
}

/// InstanceNormalization too, whose groups are single channels.
template <class... OnUse>
operand group_normalization(node_call& call) {
  const operand& x = call.reals();
  const std::size_t channels = x.shape[axis_among(1, x.rank())];
  const auto groups = static_cast<std::size_t>(
      call.subject.integer("num_groups", static_cast<std::int64_t>(channels)));
  if (groups == 0 || groups > channels || channels % groups != 0)
    fail(errc::mismatch, groups, " groups do not divide ", channels, " channels");
  operand y = reshaped(call.plan, x, {x.shape[0], groups, x.count(1) / groups});
  y = along_axis(call.plan, line_work::standardize, y, 2, epsilon_of(call));
  if (call.subject.opset >= 21)
    y = reshaped(call.plan, y, x.shape);  // Before opset 21, scale and bias are per group.
  return reshaped(call.plan,
                  eltwise(call.plan, formula::multiply_add,
                          {y, per_channel(call, 1, y), per_channel(call, 2, y)}),
                  x.shape);
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_NORMALIZATION_HPP
