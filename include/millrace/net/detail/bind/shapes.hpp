// The operations that rearrange values and compute none.
#ifndef MILLRACE_NET_DETAIL_BIND_SHAPES_HPP
#define MILLRACE_NET_DETAIL_BIND_SHAPES_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "millrace/net/detail/bind/binding.hpp"
#include "millrace/net/detail/operations.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
binding same_values(const operand& input, dims shape) {
  return {.shape = std::move(shape), .integer = input.integer()};
}

template <class... OnUse>
binding bind_to(const op::flatten& action, operands in) {
  const std::size_t axis = axis_among(action.axis, in[0].shape.size(), in[0].shape.size() + 1);
  return same_values(in[0], {in[0].count(0, axis), in[0].count(axis)});
}

template <class... OnUse>
binding bind_to(const op::reshape& action, operands in) {
  const std::vector<std::int64_t>& wanted = in[1].integers("the new shape");
  const auto refuse = [&] {
    fail(errc::mismatch, "shape ", shape_text(in[0].shape), " cannot become ", shape_text(wanted));
  };
  dims shape;
  std::optional<std::size_t> inferred;
  for (const std::int64_t extent : wanted) {
    const bool copied = extent == 0 && !action.zero_is_literal;
    if (extent < -1 || (extent == -1 && inferred) || (copied && shape.size() >= in[0].shape.size()))
      refuse();
    if (extent == -1) inferred = shape.size();
    shape.push_back(copied ? in[0].shape[shape.size()]
                           : static_cast<std::size_t>(std::abs(extent)));
  }
  if (inferred) shape[*inferred] = in[0].count() / std::max<std::size_t>(element_count(shape), 1);
  if (element_count(shape) != in[0].count()) refuse();
  return same_values(in[0], shape);
}

template <class... OnUse>
binding bind_to(op::unsqueeze /*action*/, operands in) {
  dims shape;
  auto next = in[0].shape.begin();
  for (const bool added : listed_axes(in[1], in[0].shape.size() + in[1].count())) {
    shape.push_back(added ? 1 : *next++);
  }
  return same_values(in[0], shape);
}

template <class... OnUse>
binding bind_to(op::squeeze /*action*/, operands in) {
  const std::vector<bool> listed = listed_axes(in[1], in[0].shape.size());
  dims shape;
  for (std::size_t axis = 0; axis < listed.size(); ++axis) {
    const std::size_t extent = in[0].shape[axis];
    if (listed[axis] && extent != 1)
      fail(errc::mismatch, "axis ", axis, " has size ", extent, ", not 1");
    if (in[1].count() == 0 ? extent != 1 : !listed[axis]) shape.push_back(extent);
  }
  return same_values(in[0], shape);
}

template <class... OnUse>
binding bind_to(const op::shape& action, operands in) {
  const auto rank = static_cast<std::int64_t>(in[0].shape.size());
  const auto position = [&](std::int64_t axis) {
    return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const std::int64_t start = position(action.start);
  const dims part(in[0].shape.begin() + start,
                  in[0].shape.begin() + std::max(start, position(action.end)));
  return {.shape = {part.size()},
          .run =
              [part](const step_context& step) {
                std::copy(part.begin(), part.end(), step.output<std::size_t>());
              },
          .integer = true,
          .reads_inputs = false};
}

template <class... OnUse>
binding bind_to(const op::cast& action, operands in) {
  if (action.to_integer == in[0].integer()) return same_values(in[0], in[0].shape);
  if (!in[0].known) fail(errc::unsupported, "only constants can be cast to integers");
  const auto run = [from = in[0].known](const step_context& step) {
    std::transform(from->integers.begin(), from->integers.end(), step.output(),
                   [](std::int64_t value) { return static_cast<float>(value); });
    std::transform(from->floats.begin(), from->floats.end(), step.output<std::int64_t>(),
                   [](float value) {
                     if (!(std::abs(value) < 0x1p63F))
                       fail(errc::corrupt, value, " cannot be cast to an integer");
                     return static_cast<std::int64_t>(value);
                   });
  };
  return {.shape = in[0].shape, .run = run, .integer = action.to_integer};
}

template <class... OnUse>
binding bind_to(const op::concat& action, operands in) {
  const std::size_t axis = axis_among(action.axis, in[0].shape.size());
  dims shape = in[0].shape;
  dims starts{0};  // Of each part within one slice of the output, in bytes.
  std::size_t length = 0;
  for (const operand& part : in) {
    if (axis < part.shape.size()) shape[axis] = part.shape[axis];
    if (part.shape != shape || part.integer() != in[0].integer()) {
      fail(errc::mismatch, "shapes ", shape_text(in[0].shape), " and ", shape_text(part.shape),
           " cannot be joined on axis ", axis, ", or their types differ");
    }
    length += part.shape[axis];
    starts.push_back(starts.back() + part.count(axis) * part.element_bytes());
  }
  shape[axis] = length;
  const auto run = [starts, slices = in[0].count(0, axis)](const step_context& step) {
    const std::size_t parts = starts.size() - 1;
    step.share(slices * parts, starts.back() / parts / sizeof(float), [&](index_range copies) {
      for (std::size_t i = copies.first; i < copies.end(); ++i) {
        const std::size_t slice = i / parts;
        const std::size_t part = i % parts;
        const std::size_t bytes = starts[part + 1] - starts[part];
        std::copy_n(step.input<std::byte>(part) + slice * bytes, bytes,
                    step.output<std::byte>() + slice * starts.back() + starts[part]);
      }
    });
  };
  return {.shape = shape, .run = run, .integer = in[0].integer()};
}

template <class... OnUse>
binding bind_to(const op::gather& action, operands in) {
  const dims& from = in[0].shape;
  const std::size_t axis = axis_among(action.axis, from.size());
  const std::size_t length = from[axis];
  dims indices;
  for (const std::int64_t index : in[1].integers("the indices")) {
    indices.push_back(static_cast<std::size_t>(index) + (index < 0 ? length : 0));
    if (indices.back() >= length)
      fail(errc::mismatch, "there is no index ", index, " among ", length);
  }
  const auto at = from.begin() + static_cast<std::ptrdiff_t>(axis);
  dims shape(from.begin(), at);
  shape.insert(shape.end(), in[1].shape.begin(), in[1].shape.end());
  shape.insert(shape.end(), at + 1, from.end());

  const std::size_t bytes = in[0].count(axis + 1) * in[0].element_bytes();
  const auto run = [indices, length, bytes,
                    slices = in[0].count(0, axis)](const step_context& step) {
    auto* to = step.output<std::byte>();
    for (std::size_t slice = 0; slice < slices; ++slice) {
      for (const std::size_t index : indices) {
        to = std::copy_n(step.input<std::byte>() + (slice * length + index) * bytes, bytes, to);
      }
    }
  };
  return {.shape = shape, .run = run, .integer = in[0].integer()};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_BIND_SHAPES_HPP
