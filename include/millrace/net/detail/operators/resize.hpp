// Resize and the older Upsample, one axis at a time.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_RESIZE_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_RESIZE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/quantized_operand.hpp"
#include "millrace/net/detail/operators/reductions.hpp"
#include "millrace/net/detail/operators/resize_filter.hpp"

namespace millrace::inline v1::detail {

inline std::vector<float> known_reals(node_call& call, std::size_t index) {
  return call.has(index) ? known_input(call, index)->floats : std::vector<float>{};
}

/// Returns an entry for every axis of the input, resized or not.
inline std::vector<resized_axis> resized_axes(node_call& call, const resize_modes& modes) {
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
  const axis_lines input{plan, x, axis};
  const operand result = input.result(filter.length);
  return plan.compute(result, {input.values},
                      [filter = std::move(filter), lines = input.lines](const step_context& step) {
                        step.share(filter.pieces(lines),
                                   filter.taps * (lines.inner != 1 ? lines.inner : filter.length),
                                   [&](index_range part) {
                                     dispatch([&](auto target) {
                                       filter_lines(target, filter, lines, part, step.input(),
                                                    step.output());
                                     });
                                   });
                      });
}

/// The axes that are filtered, in the order of their passes.
using axis_filters = std::vector<std::pair<std::size_t, axis_filter>>;

/// A quantised Resize in one step. Each plane is float32 only while it is in cache.
template <class... OnUse>
operand filtered(builder& plan, const quantized_operand& x, axis_filters filters,
                 const quant_params& params) {
  if (filters.empty()) return requantized(plan, x, params);
  const std::size_t first = filters.back().first;
  operand result = operand::packed(kind_of(params), x.data.shape);
  std::vector<line_set> passes;
  std::size_t room = result.count(first);
  for (const auto& [axis, filter] : filters) {
    passes.push_back({result.count(first, axis), result.shape[axis], result.count(axis + 1)});
    dims shape = result.shape;
    shape[axis] = filter.length;
    plan.require_size(shape);
    result = operand::packed(result.kind, shape);
    room = std::max(room, result.count(first));
  }
  const auto run = [given = x.params, params, filters = std::move(filters), passes, room,
                    planes = result.count(0, first), in = x.data.count(first),
                    out = result.count(first)](const step_context& step) {
    run_in_parts(step.threads, planes, 2 * room, [&](index_range part, float* scratch) {
      dispatch([&](auto target) {
        for (std::size_t plane = part.first; plane < part.end(); ++plane) {
          float* values = scratch;
          float* spare = scratch + room;
          dequantize_run(target, given, step.input<std::uint8_t>() + plane * in, in, values);
          for (std::size_t i = 0; i < passes.size(); ++i, std::swap(values, spare)) {
            const axis_filter& filter = filters[i].second;
            filter_lines(target, filter, passes[i], {0, filter.pieces(passes[i])}, values, spare);
          }
          quantize_run(target, params, values, out, step.output<std::uint8_t>() + plane * out);
        }
      });
    });
  };
  return plan.compute(result, {laid_out(plan, x.data)}, run);
}

/// For an 8-bit input, `from` and `to` are the input's and the output's quantisation.
template <class... OnUse>
operand resized(node_call& call, const quant_params& from, const quant_params& to) {
  const resize_modes modes{call.subject};
  const std::vector<resized_axis> axes = resized_axes(call, modes);
  dims shape;
  for (const resized_axis& axis : axes) shape.push_back(axis.length);
  call.plan.require_size(shape);
  operand x = call.input();
  const element_kind kind = x.is_byte() ? kind_of(to) : x.kind;
  if (kind != element_kind::real && !is_byte(kind) && modes.mode != "nearest")
    fail(errc::unsupported, "only reals can be interpolated");
  if (element_count(shape) == 0) return operand::scalar(0, kind).broadcast_to(shape);

  // The last axis goes first, while the tensor is smallest: its pass gathers, which is slowest.
  dims repeats(axes.size(), 1);
  axis_filters filters;
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    axis_filter filter = filter_for(axes[axis], modes);
    if (const auto times = repeats_of(filter, axes[axis].old_length)) {
      repeats[axis] = *times;
    } else {
      filters.emplace_back(axis, std::move(filter));
    }
  }
  if (x.is_byte()) {
    x = filtered(call.plan, {x, from}, std::move(filters), to);
  } else {
    for (auto& [axis, filter] : filters)
      x = filtered(call.plan, cast_to(call.plan, x, element_kind::real), axis, std::move(filter));
    x = cast_to(call.plan, x, kind);
  }
  for (std::size_t axis = axes.size(); axis-- > 0;) x = x.with_axis(axis + 1, repeats[axis]);
  return reshaped(call.plan, x, shape);
}

namespace op {

template <class... OnUse>
operand resize(node_call& call) {
  const quant_params identity_params = identity_quantization(call.input().kind);
  return resized(call, identity_params, identity_params);
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_RESIZE_HPP
