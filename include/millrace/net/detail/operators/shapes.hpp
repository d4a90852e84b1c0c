// Operators that reshape a tensor, or make one from a shape. Nearly all return views.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_SHAPES_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_SHAPES_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/elementwise.hpp"

namespace millrace::inline v1::detail::op {

inline operand identity(node_call& call) { return call.input(); }

inline operand dropout(node_call& call) {
  if (call.has(2) && known_input(call, 2)->floats != std::vector{0.0F}) {
    fail(errc::unsupported, "training_mode; export the model after eval()");
  }
  call.later_outputs.push_back(
      operand::scalar(1, element_kind::boolean).broadcast_to(call.input().shape));
  return call.input();
}

inline operand literal(node_call& call) {
  if (call.subject.attributes.size() != 1) fail(errc::corrupt, "it must have one value");
  const attribute& given = call.subject.attributes[0];
  if (given.tensor) return operand::of(given.tensor);
  if (given.name == "value_float") return operand::scalar(call.subject.number(given.name, 0));
  if (given.name == "value_int")
    return operand::of(constant{{}, integer_list{call.subject.integer(given.name, 0)}});
  if (given.name == "value_floats")
    return operand::of(constant{{given.numbers.size()}, given.numbers});
  return operand::of(constant{{given.integers.size()}, given.integers});
}

inline operand constant_of_shape(node_call& call) {
  const attribute* given = call.subject.find("value");
  const operand value =
      given != nullptr && given->tensor ? operand::of(given->tensor) : operand::scalar(0);
  if (value.count() != 1) fail(errc::corrupt, "its value must be one number");
  return value.viewed_as({})->broadcast_to(known_extents(call, 0));
}

inline operand shape(node_call& call) {
  const dims& whole = call.input().shape;
  const auto at = [&](std::int64_t axis) {
    return whole.begin() + std::clamp<std::int64_t>(axis < 0 ? axis + std::ssize(whole) : axis, 0,
                                                    std::ssize(whole));
  };
  const auto start = at(call.subject.integer("start", 0));
  const integer_list part(start, std::max(start, at(call.subject.integer("end", INT64_MAX))));
  return operand::of(constant{{part.size()}, part});
}

inline operand size(node_call& call) {
  return operand::of(constant{{}, integer_list{static_cast<std::int64_t>(call.input().count())}});
}

template <class... OnUse>
operand range(node_call& call) {
  std::array<double, 3> given{};
  for (std::size_t i = 0; i < given.size(); ++i) {
    const shared_constant value = known_input(call, i);
    if (element_count(value->shape) != 1) fail(errc::corrupt, "input ", i, " must be one number");
    given[i] = value->floats.empty() ? static_cast<double>(value->integers[0]) : value->floats[0];
  }
  const double count = std::ceil((given[1] - given[0]) / given[2]);
  if (!(count < 0x1p53) || given[2] == 0) fail(errc::corrupt, "it has no end");
  operand places =
      counting(call.plan, static_cast<std::size_t>(std::max(count, 0.0)), call.input().kind);
  places = eltwise(call.plan, formula::multiply, {places, call.input(2)});
  return eltwise(call.plan, formula::add, {places, call.input(0)});
}

inline operand flatten(node_call& call) {
  const operand& x = call.input();
  const std::size_t axis = axis_among(call.subject.integer("axis", 1), x.rank(), x.rank() + 1);
  return reshaped(call.plan, x, {x.count(0, axis), x.count(axis)});
}

inline operand reshape(node_call& call) {
  const operand& x = call.input();
  const integer_list wanted = known_integers(call, 1);
  const auto refuse = [&] {
    fail(errc::mismatch, "shape ", shape_text(x.shape), " cannot become ", shape_text(wanted));
  };
  dims extents;
  std::optional<std::size_t> inferred;
  for (const std::int64_t extent : wanted) {
    const bool copied = extent == 0 && !call.subject.flag("allowzero");
    if (extent < -1 || (extent == -1 && inferred) || (copied && extents.size() >= x.rank()))
      refuse();
    if (extent == -1) inferred = extents.size();
    extents.push_back(copied ? x.shape[extents.size()]
                             : static_cast<std::size_t>(std::abs(extent)));
  }
  if (inferred) extents[*inferred] = x.count() / std::max<std::size_t>(element_count(extents), 1);
  if (element_count(extents) != x.count()) refuse();
  return reshaped(call.plan, x, extents);
}

inline operand unsqueeze(node_call& call) {
  const integer_list listed = known_integers(call, 1, "axes");
  if (listed.empty()) return call.input();
  dims extents(call.input().rank() + listed.size(), varying);
  for (const std::size_t axis : axes_among(listed, extents.size())) extents[axis] = 1;
  auto next = call.input().shape.begin();
  for (std::size_t& extent : extents) extent = extent == varying ? *next++ : 1;
  return reshaped(call.plan, call.input(), extents);
}

inline operand squeeze(node_call& call) {
  const integer_list listed = known_integers(call, 1, "axes");
  dims extents = call.input().shape;
  for (const std::size_t axis : axes_among(listed, extents.size())) {
    if (!listed.empty() && extents[axis] != 1)
      fail(errc::mismatch, "axis ", axis, " has size ", extents[axis], ", not 1");
    if (extents[axis] == 1) extents[axis] = varying;
  }
  std::erase(extents, varying);
  return reshaped(call.plan, call.input(), extents);
}

inline operand transpose(node_call& call) {
  const integer_list listed = call.subject.integers("perm");
  dims axes = axes_among(listed, call.input().rank());
  if (listed.empty()) std::reverse(axes.begin(), axes.end());
  if (axes.size() != call.input().rank())
    fail(errc::mismatch, "perm lists ", axes.size(), " of ", call.input().rank(), " axes");
  return call.input().transposed(axes);
}

inline operand expand(node_call& call) {
  return call.input().broadcast_to(broadcast_shape(call.input().shape, known_extents(call, 1)));
}

inline operand tile(node_call& call) {
  const dims repeats = known_extents(call, 1);
  operand repeated = call.input();
  dims extents = repeated.shape;
  if (repeats.size() != extents.size())
    fail(errc::mismatch, "there are ", repeats.size(), " repeats for ", extents.size(), " axes");
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    extents[axis] = checked_product({extents[axis], repeats[axis]}, "the result");
    repeated = repeated.with_axis(axis, repeats[axis]);
  }
  call.plan.require_size(extents);
  return reshaped(call.plan, repeated, extents);
}

/// The input's NCHW shape, and the attribute "blocksize".
inline std::pair<shape4, std::size_t> blocks_of(const node_call& call) {
  const std::int64_t side = call.subject.integer("blocksize", 0);
  if (side < 1 || side > INT32_MAX) fail(errc::corrupt, "its blocksize is ", side);
  return {as_images(call.input().shape, 2, "the input"), static_cast<std::size_t>(side)};
}

inline operand depth_to_space(node_call& call) {
  const auto [images, side] = blocks_of(call);
  const auto [n, depth, height, width] = images;
  if (depth % (side * side) != 0)
    fail(errc::mismatch, depth, " channels do not make blocks of ", side, "x", side);
  const std::size_t channels = depth / (side * side);
  const operand parts =
      call.subject.choice("mode", {"DCR", "CRD"}) == "DCR"
          ? reshaped(call.plan, call.input(), {n, side, side, channels, height, width})
                .transposed({0, 3, 4, 1, 5, 2})
          : reshaped(call.plan, call.input(), {n, channels, side, side, height, width})
                .transposed({0, 1, 4, 2, 5, 3});
  return reshaped(call.plan, parts, {n, channels, height * side, width * side});
}

inline operand space_to_depth(node_call& call) {
  const auto [images, side] = blocks_of(call);
  const auto [n, channels, height, width] = images;
  if (height % side + width % side != 0)
    fail(errc::mismatch, "an image of ", width, "x", height, " has no whole blocks of ", side, "x",
         side);
  const operand parts =
      reshaped(call.plan, call.input(), {n, channels, height / side, side, width / side, side});
  const bool channels_last = call.subject.choice("mode", {"DCR", "CRD"}) == "DCR";
  return reshaped(call.plan,
                  parts.transposed(channels_last ? dims{0, 3, 5, 1, 2, 4} : dims{0, 1, 3, 5, 2, 4}),
                  {n, channels * side * side, height / side, width / side});
}

}  // namespace millrace::inline v1::detail::op

#endif  // MILLRACE_NET_DETAIL_OPERATORS_SHAPES_HPP
