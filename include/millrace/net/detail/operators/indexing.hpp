// Gather, Scatter and related operators, whose indices may be computed at run time.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_INDEXING_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_INDEXING_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "millrace/net/detail/operators/elementwise.hpp"
#include "millrace/net/detail/operators/matrix_factors.hpp"

namespace millrace::inline v1::detail {

/// An index that counts from the end if it is negative.
inline std::size_t index_among(std::int64_t index, std::size_t length) {
  const std::size_t place = static_cast<std::size_t>(index) + (index < 0 ? length : 0);
  if (place >= length) fail(errc::mismatch, "there is no index ", index, " among ", length);
  return place;
}

inline operand indices_of(node_call& call) {
  if (!call.input(1).is_integer()) fail(errc::corrupt, "the indices must be integers");
  return laid_out(call.plan, call.input(1));
}

inline void require_element_indices(const operand& x, const operand& indices, std::size_t axis) {
  bool fits = indices.rank() == x.rank();
  for (std::size_t i = 0; fits && i < x.rank(); ++i)
    fits = i == axis || indices.shape[i] <= x.shape[i];
  if (!fits)
    fail(errc::mismatch, "indices of shape ", shape_text(indices.shape), " do not fit ",
         shape_text(x.shape));
}

/// Each element of `indices` replaces its own index along `axis`.
inline operand gathered_elements(builder& plan, const operand& x, const operand& indices,
                                 std::size_t axis) {
  require_element_indices(x, indices, axis);
  const operand result = operand::packed(x.kind, indices.shape, indices.order());
  operand start = x;
  start.strides[axis] = 0;
  const auto run = [walk = strided_walk{{result, start, indices}}, stride = x.strides[axis],
                    length = x.shape[axis],
                    bytes = static_cast<std::ptrdiff_t>(element_bytes(x.kind))](
                       const step_context& step) {
    walk.for_each_block(step, [&](const strided_walk::offsets& first, std::size_t rows,
                                  std::size_t count) {
      for (std::ptrdiff_t y = 0; y < static_cast<std::ptrdiff_t>(rows); ++y) {
        for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(count); ++i) {
          const auto at = [&](std::size_t t) {
            return first[t] + y * walk.rows().strides[t] + i * walk.columns().strides[t];
          };
          const auto place =
              static_cast<std::ptrdiff_t>(index_among(step.input<std::int64_t>(1)[at(2)], length));
          std::copy_n(step.input<std::byte>() + (at(1) + place * stride) * bytes, bytes,
                      step.output<std::byte>() + at(0) * bytes);
        }
      }
    });
  };
  return plan.compute(result, {x, indices}, run);
}

/// Locates the slices of GatherND and ScatterND, indexed along the axes after the batch axes.
struct slice_finder {
  slice_finder(const operand& x, const operand& indices, std::size_t batch_axes) {
    const std::size_t depth = indices.rank() <= batch_axes ? SIZE_MAX : indices.shape.back();
    if (depth > x.rank() || batch_axes + depth > x.rank() ||
        !std::equal(x.shape.data(), x.shape.data() + batch_axes, indices.shape.data())) {
      fail(errc::mismatch, "indices of shape ", shape_text(indices.shape), " do not fit ",
           shape_text(x.shape));
    }
    extents.assign(x.shape.data() + batch_axes, x.shape.data() + batch_axes + depth);
    shape.assign(indices.shape.begin(), indices.shape.end() - 1);
    count = element_count(shape);
    shape.insert(shape.end(), x.shape.data() + batch_axes + depth, x.shape.data() + x.rank());
    per_batch = indices.count(batch_axes, indices.rank() - 1);
    bytes = x.count(batch_axes + depth) * element_bytes(x.kind);
  }

  /// Where a slice starts in the row-major tensor, in bytes.
  [[nodiscard]] std::size_t start_of(std::size_t slice, const std::int64_t* indices) const {
    std::size_t start = slice / per_batch;
    for (std::size_t i = 0; i < extents.size(); ++i)
      start = start * extents[i] + index_among(indices[slice * extents.size() + i], extents[i]);
    return start * bytes;
  }

  dims extents;
  dims shape;  ///< The shape of all slices together.
  std::size_t count;
  std::size_t per_batch;
  std::size_t bytes;
};

/// The formula that combines an element with its update. Empty if the update replaces it.
inline std::optional<formula> scatter_reduction(const node& given, element_kind kind) {
  const std::string_view name = given.choice("reduction", {"none", "add", "mul", "min", "max"});
  if (name == "none") return std::nullopt;
  if (name == "add") return kind == element_kind::boolean ? formula::maximum : formula::add;
  if (name == "mul") return formula::multiply;
  return name == "min" ? formula::minimum : formula::maximum;
}

inline void require_updates(const operand& x, const operand& updates, const dims& shape) {
  if (updates.shape != shape || updates.is_integer() != x.is_integer())
    fail(errc::mismatch, "the updates must have shape ", shape_text(shape), " and the data's type");
}

/// One element after a `scatter_reduction`. The minimum and the maximum propagate NaN.
template <class T>
T scattered(std::optional<formula> reduction, T old, T update) {
  if (!reduction) return update;
  if constexpr (std::is_integral_v<T>) {
    return evaluated(*reduction, old, update, 0);
  } else {
    if (reduction == formula::add || std::isnan(update)) return old + update;
    if (reduction == formula::multiply) return old * update;
    return reduction == formula::minimum ? std::min(old, update) : std::max(old, update);
  }
}

namespace op {

inline operand gather(node_call& call) {
  const std::size_t axis = call.axis(0);
  const std::size_t length = call.input().shape[axis];
  const operand indices = indices_of(call);
  if (indices.known && indices.count() == 1) {
    operand part = call.input()
                       .sliced(axis, index_among(known_integers(call, 1)[0], length), 1)
                       .without_axis(axis);
    for (std::size_t i = 0; i < indices.rank(); ++i) part = part.with_axis(axis);
    return part;
  }
  const operand x = laid_out(call.plan, call.input());
  dims shape = x.without_axis(axis).shape;
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), indices.shape.begin(),
               indices.shape.end());
  const auto run = [length, count = indices.count(), slabs = x.count(0, axis),
                    bytes = x.count(axis + 1) * element_bytes(x.kind)](const step_context& step) {
    step.share(slabs * count, bytes / sizeof(float), [&](index_range part) {
      for (std::size_t i = part.first; i < part.end(); ++i) {
        const std::size_t place =
            i / count * length + index_among(step.input<std::int64_t>(1)[i % count], length);
        std::copy_n(step.input<std::byte>() + place * bytes, bytes,
                    step.output<std::byte>() + i * bytes);
      }
    });
  };
  return call.plan.compute(operand::packed(x.kind, shape), {x, indices}, run);
}

inline operand gather_elements(node_call& call) {
  return gathered_elements(call.plan, call.input(), indices_of(call), call.axis(0));
}

inline operand gather_nd(node_call& call) {
  const operand x = laid_out(call.plan, call.input());
  const operand indices = indices_of(call);
  const slice_finder slices{x, indices,
                            static_cast<std::size_t>(call.subject.integer("batch_dims", 0))};
  return call.plan.compute(
      operand::packed(x.kind, slices.shape), {x, indices}, [slices](const step_context& step) {
        for (std::size_t i = 0; i < slices.count; ++i) {
          std::copy_n(step.input<std::byte>() + slices.start_of(i, step.input<std::int64_t>(1)),
                      slices.bytes, step.output<std::byte>() + i * slices.bytes);
        }
      });
}

template <class... OnUse>
operand scatter_nd(node_call& call) {
  const operand x = laid_out(call.plan, call.input());
  const operand indices = indices_of(call);
  const operand updates = laid_out(call.plan, call.input(2));
  const slice_finder slices{x, indices, 0};
  require_updates(x, updates, slices.shape);
  const auto run = [slices, reduction = scatter_reduction(call.subject, x.kind), holds = x.kind,
                    bytes = x.count() * element_bytes(x.kind)](const step_context& step) {
    std::copy_n(step.input<std::byte>(), bytes, step.output<std::byte>());
    for (std::size_t i = 0; i < slices.count; ++i) {
      std::byte* const to =
          step.output<std::byte>() + slices.start_of(i, step.input<std::int64_t>(1));
      const std::byte* const from = step.input<std::byte>(2) + i * slices.bytes;
      if (!reduction) {
        std::copy_n(from, slices.bytes, to);
      } else {
        map_any(*reduction,
                {{{{to, 1}, {from, 1}, {from, 1}}}, to, 0, 1, slices.bytes / element_bytes(holds)},
                {holds, holds, holds, holds});
      }
    }
  };
  return call.plan.compute(operand::packed(x.kind, x.shape), {x, indices, updates}, run);
}

/// On one thread and in row-major order, since indices may repeat.
inline operand scatter_elements(node_call& call) {
  const operand x = laid_out(call.plan, call.input());
  const operand indices = indices_of(call);
  const operand updates = laid_out(call.plan, call.input(2));
  const std::size_t axis = call.axis(0);
  require_element_indices(x, indices, axis);
  require_updates(x, updates, indices.shape);
  const operand result = operand::packed(x.kind, x.shape);
  operand starts = result;
  starts.shape = indices.shape;
  starts.strides[axis] = 0;
  const auto scatter = [reduction = scatter_reduction(call.subject, x.kind),
                        rows = matrix_offsets{starts.with_axis(x.rank())},
                        width = indices.shape.back(), column_step = axis + 1 == x.rank() ? 0U : 1U,
                        count = indices.count(), size = x.count(), length = x.shape[axis],
                        stride = x.count(axis + 1)]<class T>(const step_context& step, T* out) {
    std::copy_n(step.input<T>(), size, out);
    for (std::size_t first = 0; first < count; first += width) {
      T* const row = out + rows[first / width];
      for (std::size_t i = 0; i < width; ++i) {
        T& element = row[i * column_step +
                         index_among(step.input<std::int64_t>(1)[first + i], length) * stride];
        element = scattered(reduction, element, step.input<T>(2)[first + i]);
      }
    }
  };
  return call.plan.compute(result, {x, indices, updates},
                           [scatter, is_integer = x.is_integer()](const step_context& step) {
                             is_integer ? scatter(step, step.output<std::int64_t>())
                                        : scatter(step, step.output());
                           });
}

template <class... OnUse>
operand one_hot(node_call& call) {
  const shared_constant given = known_input(call, 1);
  if (element_count(given->shape) != 1 || call.input(2).shape != dims{2})
    fail(errc::corrupt, "its depth must be one number, and its values two");
  const std::int64_t depth =
      given->floats.empty() ? given->integers[0] : truncated(given->floats[0]);
  constexpr std::int64_t deepest = 1 << 24;  // Classes are compared as floats, to use vectors.
  if (depth < 0 || depth > deepest)
    fail(errc::limit_exceeded, "its depth of ", depth, " is not from 0 to ", deepest);
  operand indices = cast_to(call.plan, cast_to(call.plan, call.input(), element_kind::integer),
                            element_kind::real);
  const operand is_negative = eltwise(call.plan, formula::less, {indices, operand::scalar(0)});
  indices = eltwise(call.plan, formula::multiply_add,
                    {is_negative, operand::scalar(static_cast<float>(depth)), indices});
  const std::size_t axis = axis_among(call.subject.integer("axis", -1), indices.rank() + 1);
  operand classes = counting(call.plan, static_cast<std::size_t>(depth), element_kind::real);
  while (classes.rank() + axis <= indices.rank()) classes = classes.with_axis(1);
  return eltwise(call.plan, formula::select,
                 {eltwise(call.plan, formula::equal, {indices.with_axis(axis), classes}),
                  call.input(2).sliced(0, 1, 1), call.input(2).sliced(0, 0, 1)});
}

template <class... OnUse>
operand trilu(node_call& call) {
  const operand& x = call.input();
  if (x.rank() < 2 || (call.has(1) && call.input(1).count() != 1))
    fail(errc::mismatch, "its input must have at least 2 dimensions, and k be one number");
  const operand k =
      call.has(1) ? *call.input(1).viewed_as({}) : operand::scalar(0, element_kind::integer);
  const operand rows = counting(call.plan, x.shape[x.rank() - 2], element_kind::integer);
  const operand columns = counting(call.plan, x.shape.back(), element_kind::integer);
  const operand diagonals = eltwise(call.plan, formula::subtract, {columns, rows.with_axis(1)});
  const operand is_kept = eltwise(
      call.plan, formula::less_or_equal,
      call.subject.flag("upper", true) ? std::vector{k, diagonals} : std::vector{diagonals, k});
  return eltwise(call.plan, formula::select, {is_kept, x, operand::scalar(0, x.kind)});
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_INDEXING_HPP
