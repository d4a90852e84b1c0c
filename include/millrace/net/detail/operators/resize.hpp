// Resize, and Upsample before it, one axis at a time.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_RESIZE_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_RESIZE_HPP

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/reductions.hpp"
#include "millrace/net/detail/operators/resize_filter.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
std::vector<float> known_reals(node_call& call, std::size_t index) {
  return call.has(index) ? known_input(call, index)->floats : std::vector<float>{};
}

/// For every axis of the input.
template <class... OnUse>
std::vector<resized_axis> resized_axes(node_call& call, const resize_modes& modes) {
  const dims& shape = call.input().shape;
  const dims axes = axes_among(call.subject.integers("axes"), shape.size());
  const attribute* listed = call.subject.find("scales");
  std::vector<float> scales =
      listed != nullptr ? listed->numbers : known_reals(call, call.subject.opset < 11 ? 1 : 2);
  const dims sizes = scales.empty() && call.has(3) ? known_extents(call, 3) : dims{};
  const std::vector<float> box = modes.crops() ? known_reals(call, 1) : std::vector<float>{};
  if (std::max(scales.size(), sizes.size()) != axes.size() ||
      (modes.crops() && box.size() != 2 * axes.size())) {
    fail(errc::mismatch, "its scales, sizes or roi do not fit its ", axes.size(), " axes");
  }
  for (std::size_t i = 0; i < sizes.size(); ++i)
    scales.push_back(static_cast<float>(sizes[i]) /
                     static_cast<float>(std::max<std::size_t>(shape[axes[i]], 1)));
  const bool keeps_ratio = !sizes.empty() && modes.fit != "stretch";
  if (keeps_ratio) {
    const auto [least, most] = std::minmax_element(scales.begin(), scales.end());
    scales.assign(scales.size(), float{modes.fit == "not_larger" ? *least : *most});
  }
  std::vector<resized_axis> result;
  for (const std::size_t extent : shape) result.push_back({extent, extent});
  for (std::size_t i = 0; i < axes.size(); ++i) {
    resized_axis& axis = result[axes[i]];
    axis.scale = scales[i];
    axis.has_fraction = sizes.empty();
    if (modes.crops()) axis.start = box[i], axis.end = box[axes.size() + i];
    const float length =
        static_cast<float>(axis.old_length) * axis.scale + (keeps_ratio ? 0.5F : 0);
    if (!(length >= 0 && length < 0x1p31F && axis.old_length <= INT32_MAX))
      fail(errc::corrupt, "it cannot scale ", axis.old_length, " by ", axis.scale);
    axis.length = sizes.empty() || keeps_ratio ? static_cast<std::size_t>(length) : sizes[i];
    if (axis.old_length == 0 && axis.length != 0)
      fail(errc::mismatch, "an empty axis cannot be enlarged");
  }
  return result;
}

template <class... OnUse>
operand filtered(builder& plan, const operand& x, std::size_t axis, axis_filter filter) {
  const lined_up<> input{plan, x, axis};
  const operand result = input.result(filter.length);
  return plan.compute(
      result, {input.values},
      [filter = std::move(filter), lines = input.lines](const step_context& step) {
        const bool by_rows = lines.inner != 1;
        step.share(lines.outer * (by_rows ? filter.length : 1),
                   filter.taps * (by_rows ? lines.inner : filter.length), [&](index_range part) {
                     dispatch([&](auto target) {
                       filter_lines(target, filter, lines, part, step.input(), step.output());
                     });
                   });
      });
}

namespace op {

template <class... OnUse>
operand resize(node_call& call) {
  const resize_modes modes{call.subject};
  const std::vector<resized_axis> axes = resized_axes(call, modes);
  dims shape;
  for (const resized_axis& axis : axes) shape.push_back(axis.length);
  call.plan.require_size(shape);
  operand x = call.input();
  const element_kind kind = x.kind;
  if (kind != element_kind::real && !is_byte(kind) && modes.mode != "nearest")
    fail(errc::unsupported, "only reals can be interpolated");
  if (element_count(shape) == 0) return operand::scalar(0, kind).broadcast_to(shape);

  // The last axis goes first: its pass gathers, which is the slowest, and the rest then enlarge.
  dims repeats(axes.size(), 1);
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    axis_filter filter = filter_for(axes[axis], modes);
    if (const auto times = repeats_of(filter, axes[axis].old_length)) {
      repeats[axis] = *times;
    } else {
      x = filtered(call.plan, cast_to(call.plan, x, element_kind::real), axis, std::move(filter));
    }
  }
  x = is_byte(kind) && !x.is_byte() ? rounded_to(call.plan, x, whole_numbers(kind))
                                    : cast_to(call.plan, x, kind);
  for (std::size_t axis = axes.size(); axis-- > 0;) x = x.with_axis(axis + 1, repeats[axis]);
  return reshaped(call.plan, x, shape);
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_RESIZE_HPP
