// Reading and writing at the places that a tensor of indices names, which may be computed.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_INDEXING_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_INDEXING_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "millrace/net/detail/operators/elementwise.hpp"

namespace millrace::inline v1::detail {

/// An index that counts from the end if it is negative.
inline std::size_t index_among(std::int64_t index, std::size_t length) {
  const std::size_t place = static_cast<std::size_t>(index) + (index < 0 ? length : 0);
  if (place >= length) fail(errc::mismatch, "there is no index ", index, " among ", length);
  return place;
}

template <class... OnUse>
operand indices_of(node_call& call) {
  if (!call.input(1).is_integer()) fail(errc::corrupt, "the indices must be integers");
  return laid_out(call.plan, call.input(1));
}

/// Each element of `indices` replaces its own place along `axis`.
template <class... OnUse>
operand gathered_elements(builder& plan, const operand& x, const operand& indices,
                          std::size_t axis) {
  bool fits = indices.rank() == x.rank();
  for (std::size_t i = 0; fits && i < x.rank(); ++i)
    fits = i == axis || indices.shape[i] <= x.shape[i];
  if (!fits)
    fail(errc::mismatch, "indices of shape ", shape_text(indices.shape), " do not fit ",
         shape_text(x.shape));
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

/// The slices that GatherND and ScatterND name, each by its places on the axes after a batch's.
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
  dims shape;  ///< Of all the slices together.
  std::size_t count;
  std::size_t per_batch;
  std::size_t bytes;
};

namespace op {

template <class... OnUse>
operand gather(node_call& call) {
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

template <class... OnUse>
operand gather_elements(node_call& call) {
  return gathered_elements(call.plan, call.input(), indices_of(call), call.axis(0));
}

template <class... OnUse>
operand gather_nd(node_call& call) {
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
  if (updates.shape != slices.shape || updates.is_integer() != x.is_integer()) {
    fail(errc::mismatch, "the updates must have shape ", shape_text(slices.shape),
         " and the data's type");
  }
  const std::string_view way =
      call.subject.choice("reduction", {"none", "add", "mul", "min", "max"});
  const formula kind = way == "add"   ? formula::add
                       : way == "mul" ? formula::multiply
                       : way == "min" ? formula::minimum
                                      : formula::maximum;
  const auto run = [slices, kind, replaces = way == "none", holds = x.kind,
                    bytes = x.count() * element_bytes(x.kind)](const step_context& step) {
    std::copy_n(step.input<std::byte>(), bytes, step.output<std::byte>());
    for (std::size_t i = 0; i < slices.count; ++i) {
      std::byte* const to =
          step.output<std::byte>() + slices.start_of(i, step.input<std::int64_t>(1));
      const std::byte* const from = step.input<std::byte>(2) + i * slices.bytes;
      if (replaces) {
        std::copy_n(from, slices.bytes, to);
      } else {
        map_any(kind,
                {{{{to, 1}, {from, 1}, {from, 1}}}, to, 0, 1, slices.bytes / element_bytes(holds)},
                {holds, holds, holds, holds});
      }
    }
  };
  return call.plan.compute(operand::packed(x.kind, x.shape), {x, indices, updates}, run);
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_INDEXING_HPP
