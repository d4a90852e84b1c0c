// A tensor during planning: its type, shape, strides and buffer. Strides are arbitrary, so
// transposing, slicing and broadcasting are views.
#ifndef MILLRACE_NET_DETAIL_PLAN_OPERAND_HPP
#define MILLRACE_NET_DETAIL_PLAN_OPERAND_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/net/detail/constant.hpp"

namespace millrace::inline v1::detail {

using stride_list = std::vector<std::ptrdiff_t>;

/// A tensor's axes in memory order, the outermost first.
using axis_order = std::vector<std::size_t>;

inline axis_order row_major(std::size_t rank) {
  axis_order order(rank);
  std::iota(order.begin(), order.end(), std::size_t{0});
  return order;
}

/// `order` with `axis` moved to the outside or to the inside.
inline axis_order with_outermost(axis_order order, std::size_t axis) {
  const auto found = std::find(order.begin(), order.end(), axis);
  std::rotate(order.begin(), found, found + 1);
  return order;
}

inline axis_order with_innermost(axis_order order, std::size_t axis) {
  const auto found = std::find(order.begin(), order.end(), axis);
  std::rotate(found, found + 1, order.end());
  return order;
}

/// An axis that counts from the end if it is negative. `limit` is the first that is too large.
inline std::size_t axis_among(std::int64_t axis, std::size_t rank, std::size_t limit) {
  const std::size_t index = static_cast<std::size_t>(axis) + (axis < 0 ? rank : 0);
  if (index >= limit) fail(errc::mismatch, "there is no axis ", axis, " among ", rank);
  return index;
}

inline std::size_t axis_among(std::int64_t axis, std::size_t rank) {
  return axis_among(axis, rank, rank);
}

/// Resolves a list of distinct axes. An empty list means all axes.
inline dims axes_among(const integer_list& listed, std::size_t rank) {
  dims axes;
  std::vector<bool> seen(rank);
  for (const std::int64_t axis : listed) {
    axes.push_back(axis_among(axis, rank));
    if (seen[axes.back()]) fail(errc::corrupt, "axis ", axis, " is listed twice");
    seen[axes.back()] = true;
  }
  return listed.empty() ? row_major(rank) : axes;
}

/// The shape that both broadcast to, as in NumPy.
inline dims broadcast_shape(const dims& a, const dims& b) {
  dims shape = a.size() > b.size() ? a : b;
  const dims& other = a.size() > b.size() ? b : a;
  for (std::size_t back = 1; back <= other.size(); ++back) {
    std::size_t& extent = shape[shape.size() - back];
    const std::size_t given = other[other.size() - back];
    if (extent == 1) extent = given;
    if (given != 1 && given != extent) {
      fail(errc::mismatch, "shapes ", shape_text(a), " and ", shape_text(b), " do not broadcast");
    }
  }
  return shape;
}

enum class region { constant, input, workspace };

struct operand {
  element_kind kind = element_kind::real;
  dims shape = {};
  stride_list strides = {};  ///< In elements, as is the offset.
  std::ptrdiff_t offset = 0;
  region home = region::constant;
  std::size_t number = 0;  ///< The index of the input or the buffer.
  shared_constant known = {};

  /// A contiguous operand with no memory yet. Sizes are unsigned, so an oversized one only wraps.
  static operand packed(element_kind kind, dims shape, const axis_order& order) {
    stride_list strides(shape.size());
    std::size_t stride = 1;
    for (std::size_t i = order.size(); i-- > 0; stride *= shape[order[i]]) {
      strides[order[i]] = static_cast<std::ptrdiff_t>(stride);
    }
    return {kind, std::move(shape), std::move(strides)};
  }

  static operand packed(element_kind kind, const dims& shape) {
    return packed(kind, shape, row_major(shape.size()));
  }

  static operand of(const shared_constant& values) {
    operand result = packed(values->kind, values->shape);
    result.known = values;
    return result;
  }

  static operand of(constant values) {
    return of(std::make_shared<const constant>(std::move(values)));
  }

  static operand scalar(float value, element_kind kind = element_kind::real) {
    if (kind == element_kind::integer)
      return of(constant{{}, integer_list{static_cast<std::int64_t>(value)}});
    if (!detail::is_byte(kind)) return of(constant{{}, std::vector{value}}).as(kind);
    constant byte{{}, kind};
    byte.bytes[0] = static_cast<std::uint8_t>(static_cast<int>(value));
    return of(std::move(byte));
  }

  [[nodiscard]] std::size_t rank() const noexcept { return shape.size(); }
  [[nodiscard]] bool is_integer() const noexcept { return kind == element_kind::integer; }
  [[nodiscard]] bool is_byte() const noexcept { return detail::is_byte(kind); }
  [[nodiscard]] bool is_float() const noexcept { return element_bytes(kind) == sizeof(float); }

  /// The product of the dimensions from `first` up to `end`.
  [[nodiscard]] std::size_t count(std::size_t first = 0, std::size_t end = SIZE_MAX) const {
    return element_count(std::span{shape}.first(std::min(end, rank())).subspan(first));
  }

  /// The axes by falling stride. A broadcast or size-1 axis follows the axis before it.
  [[nodiscard]] axis_order order() const {
    std::vector<std::pair<std::ptrdiff_t, std::size_t>> keys;
    std::ptrdiff_t key = PTRDIFF_MIN;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (shape[axis] > 1 && strides[axis] != 0) key = -std::abs(strides[axis]);
      keys.emplace_back(key, axis);
    }
    std::sort(keys.begin(), keys.end());
    axis_order result;
    for (const auto& each : keys) result.push_back(each.second);
    return result;
  }

  /// `other` must have the same shape. Axes of size 1 are ignored.
  [[nodiscard]] bool has_strides_of(const operand& other) const noexcept {
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (shape[axis] != 1 && strides[axis] != other.strides[axis]) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_packed(const axis_order& wanted) const {
    return has_strides_of(packed(kind, shape, wanted));
  }

  /// Reinterprets between kinds of the same storage: real and boolean, or uint8 and int8.
  [[nodiscard]] operand as(element_kind other) const {
    operand result = *this;
    result.kind = other;
    return result;
  }

  [[nodiscard]] operand transposed(const dims& axes) const {
    operand result = *this;
    for (std::size_t i = 0; i < rank(); ++i) {
      result.shape[i] = shape[axes[i]];
      result.strides[i] = strides[axes[i]];
    }
    return result;
  }

  [[nodiscard]] operand with_axes_swapped(std::size_t a, std::size_t b) const {
    dims axes = row_major(rank());
    std::swap(axes[a], axes[b]);
    return transposed(axes);
  }

  [[nodiscard]] operand sliced(std::size_t axis, std::size_t first, std::size_t length,
                               std::ptrdiff_t step = 1) const {
    operand result = *this;
    if (length != 0) result.offset += static_cast<std::ptrdiff_t>(first) * strides[axis];
    if (length > 1) result.strides[axis] *= step;
    result.shape[axis] = length;
    return result;
  }

  /// Inserts a broadcast axis.
  [[nodiscard]] operand with_axis(std::size_t axis, std::size_t extent = 1) const {
    operand result = *this;
    result.shape.insert(result.shape.begin() + static_cast<std::ptrdiff_t>(axis), extent);
    result.strides.insert(result.strides.begin() + static_cast<std::ptrdiff_t>(axis), 0);
    return result;
  }

  /// Selects index 0 of `axis`, and drops the axis.
  [[nodiscard]] operand without_axis(std::size_t axis) const {
    operand result = *this;
    result.shape.erase(result.shape.begin() + static_cast<std::ptrdiff_t>(axis));
    result.strides.erase(result.strides.begin() + static_cast<std::ptrdiff_t>(axis));
    return result;
  }

  [[nodiscard]] operand broadcast_to(const dims& wanted) const {
    if (broadcast_shape(shape, wanted) != wanted) {
      fail(errc::mismatch, "shape ", shape_text(shape), " does not broadcast to ",
           shape_text(wanted));
    }
    operand result = *this;
    result.shape = wanted;
    result.strides.assign(wanted.size(), 0);
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      if (shape[axis] != 1) result.strides[wanted.size() - rank() + axis] = strides[axis];
    }
    return result;
  }

  /// A reshape without a copy. Empty if axes that must merge are not adjacent in memory.
  [[nodiscard]] std::optional<operand> viewed_as(const dims& wanted) const {
    operand result = *this;
    result.shape = wanted;
    result.strides.assign(wanted.size(), 0);
    if (count() == 0) return result;
    // Innermost axis first. `left` counts the unassigned elements of the current strided run.
    std::size_t old = rank();
    std::size_t left = 1;
    std::ptrdiff_t stride = 0;
    for (std::size_t axis = wanted.size(); axis-- > 0;) {
      while (left % wanted[axis] != 0) {
        if (shape[--old] == 1) continue;
        if (left == 1) stride = strides[old];
        if (strides[old] != stride * static_cast<std::ptrdiff_t>(left)) return std::nullopt;
        left *= shape[old];
      }
      result.strides[axis] = stride;
      left /= wanted[axis];
      stride *= static_cast<std::ptrdiff_t>(wanted[axis]);
    }
    return result;
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_OPERAND_HPP
