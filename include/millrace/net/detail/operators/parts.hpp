// Slice and Split, which return views, and Concat and Pad.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_PARTS_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_PARTS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "millrace/net/detail/operators/copy.hpp"

namespace millrace::inline v1::detail {

/// The output takes the layout of the largest non-constant input. Where possible, producers write
/// their part straight into the output.
inline operand concat_of(builder& plan, std::vector<operand> parts, std::size_t axis) {
  dims shape = parts[0].shape;
  std::size_t length = 0;
  const operand* leader = nullptr;
  for (const operand& part : parts) {
    if (axis < part.rank()) shape[axis] = part.shape[axis];
    if (part.shape != shape || element_bytes(part.kind) != element_bytes(parts[0].kind)) {
      fail(errc::mismatch, "shapes ", shape_text(parts[0].shape), " and ", shape_text(part.shape),
           " cannot be joined on axis ", axis, ", or their types differ");
    }
    plan.require_size(part.shape);
    length += part.shape[axis];
    if (!part.known && (leader == nullptr || part.count() > leader->count())) leader = &part;
  }
  shape[axis] = length;
  plan.require_size(shape);
  const axis_order order = leader != nullptr ? leader->order() : row_major(shape.size());
  operand result = operand::packed(parts[0].kind, shape, order);
  const bool is_computed = leader != nullptr && result.count() != 0;
  if (is_computed) result = plan.reserve(result);

  std::erase_if(parts, [](const operand& part) { return part.count() == 0; });
  std::vector<operand> slots;
  for (std::size_t i = 0, start = 0; i < parts.size(); start += parts[i++].shape[axis]) {
    slots.push_back(result.sliced(axis, start, parts[i].shape[axis]));
  }
  const std::vector<bool> placed =
      is_computed ? plan.make_in_place(parts, slots) : std::vector<bool>(parts.size());
  std::vector<operand> sources;
  std::vector<strided_copy> copies;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (placed[i]) continue;
    sources.push_back(parts[i]);
    copies.emplace_back(parts[i], slots[i]);
  }
  const auto run = [copies](const step_context& step) {
    for (std::size_t i = 0; i < copies.size(); ++i) copies[i].run(step, i);
  };
  if (!is_computed) return plan.compute(result, sources, run);
  if (!copies.empty()) plan.fill(result, sources, run);
  return result;
}

/// Appends views of `x` that fill `count` padded positions from `first` on, by Pad's `mode`.
inline void add_border(const operand& x, std::size_t axis, std::string_view mode,
                       std::int64_t first, std::int64_t count, std::vector<operand>& parts) {
  const auto extent = static_cast<std::int64_t>(x.shape[axis]);
  if (count > 0 && extent == 0) fail(errc::mismatch, "an empty axis has nothing to pad with");
  while (count > 0) {
    std::int64_t start = std::clamp<std::int64_t>(first, 0, extent - 1);
    std::int64_t length = count;
    std::ptrdiff_t step = 0;
    if (mode != "edge" && extent > 1) {
      const std::int64_t period = mode == "wrap" ? extent : 2 * (extent - 1);
      const std::int64_t phase = (first % period + period) % period;
      step = phase < extent ? 1 : -1;
      start = phase < extent ? phase : period - phase;
      length = std::min(count, phase < extent ? extent - phase : start);
    }
    parts.push_back(
        x.sliced(axis, static_cast<std::size_t>(start), static_cast<std::size_t>(length), step));
    first += length;
    count -= length;
  }
}

namespace op {

inline operand concat(node_call& call) {
  return concat_of(call.plan, call.all_inputs(), call.axis(1));
}

inline operand slice(node_call& call) {
  const integer_list starts = known_integers(call, 1, "starts");
  const integer_list ends = known_integers(call, 2, "ends");
  const integer_list listed = known_integers(call, 3, "axes");
  const integer_list steps = call.has(4) ? known_integers(call, 4) : integer_list(starts.size(), 1);
  operand x = call.input();
  const dims axes = axes_among(listed, x.rank());
  if (ends.size() != starts.size() || steps.size() != starts.size() ||
      axes.size() < starts.size()) {
    fail(errc::corrupt, "its starts, ends, axes and steps differ in length");
  }
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (steps[i] == 0) fail(errc::corrupt, "a step is 0");
    const auto extent = static_cast<std::int64_t>(x.shape[axes[i]]);
    if (extent == 0) continue;
    const std::int64_t step = std::clamp(steps[i], -extent, extent);
    const auto within = [&](std::int64_t place, std::int64_t least) {
      return std::clamp(place < 0 ? place + extent : place, least, step > 0 ? extent : extent - 1);
    };
    const std::int64_t start = within(starts[i], 0);
    const std::int64_t end = within(ends[i], step > 0 ? 0 : -1);
    const std::int64_t length =
        std::max<std::int64_t>((end - start + step + (step > 0 ? -1 : 1)) / step, 0);
    x = x.sliced(axes[i], static_cast<std::size_t>(start), static_cast<std::size_t>(length), step);
  }
  return x;
}

inline operand split(node_call& call) {
  const operand& x = call.input();
  const std::size_t axis = call.axis(0);
  const std::size_t count = call.subject.outputs.size();
  const integer_list given = known_integers(call, 1, "split");
  std::size_t start = 0;
  for (std::size_t i = 0; i < count && (given.empty() || given.size() == count); ++i) {
    const std::size_t left = x.shape[axis] - start;
    const std::size_t length = given.empty() ? std::min(ceil_div(x.shape[axis], count), left)
                                             : static_cast<std::size_t>(given[i]);
    if (length > left) break;
    call.later_outputs.push_back(x.sliced(axis, start, length));
    start += length;
  }
  if (call.later_outputs.size() != count || start != x.shape[axis]) {
    fail(errc::mismatch, "an axis of ", x.shape[axis], " cannot be split into ", count,
         " parts of ", shape_text(given));
  }
  operand first = call.later_outputs.front();
  call.later_outputs.erase(call.later_outputs.begin());
  return first;
}

template <class... OnUse>
operand pad(node_call& call) {
  operand x = call.input();
  const std::string_view mode =
      call.subject.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const integer_list pads = known_integers(call, 1, "pads");
  const dims axes = axes_among(known_integers(call, 3), x.rank());
  if (pads.size() != 2 * axes.size())
    fail(errc::mismatch, "there are ", pads.size(), " pads for ", axes.size(), " axes");
  const operand value =
      call.has(2) && call.input(2).count() == 1
          ? *call.input(2).viewed_as({})
          : operand::scalar(x.is_float() ? call.subject.number("value", 0) : 0, x.kind);
  for (std::size_t i = axes.size(); i-- > 0;) {
    const std::size_t axis = axes[i];
    const auto extent = static_cast<std::int64_t>(x.shape[axis]);
    const std::int64_t before = pads[i];
    const std::int64_t after = pads[axes.size() + i];
    // Each period of reflect or wrap padding is a separate Concat input.
    const std::int64_t most = mode == "constant" || mode == "edge" ? INT32_MAX : 64 * extent;
    if (std::max(before, after) > most)
      fail(errc::limit_exceeded, "the padding is past the limit of ", most);
    const std::int64_t kept = extent + std::clamp<std::int64_t>(before, INT32_MIN, 0) +
                              std::clamp<std::int64_t>(after, INT32_MIN, 0);
    if (kept < 0) {  // All of the input is cropped, so only padding is left.
      const auto left = kept + std::max<std::int64_t>(before, 0) + std::max<std::int64_t>(after, 0);
      if (left < 0 || mode != "constant")
        fail(errc::mismatch, "its pads take more than the ", extent, " that an axis has");
      x = value.broadcast_to(x.sliced(axis, 0, static_cast<std::size_t>(left), 0).shape);
      continue;
    }
    x = x.sliced(axis, static_cast<std::size_t>(std::max<std::int64_t>(-before, 0)),
                 static_cast<std::size_t>(kept));
    std::vector<operand> parts;
    const auto add = [&](std::int64_t first, std::int64_t count) {
      if (count <= 0) return;
      if (mode != "constant") return add_border(x, axis, mode, first, count, parts);
      dims shape = x.shape;
      shape[axis] = static_cast<std::size_t>(count);
      parts.push_back(value.broadcast_to(shape));
    };
    add(-before, before);
    parts.push_back(x);
    add(kept, after);
    if (parts.size() > 1) x = concat_of(call.plan, parts, axis);
  }
  return x;
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_PARTS_HPP
