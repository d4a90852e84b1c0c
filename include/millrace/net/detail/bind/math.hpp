// The operations that compute, other than layers.
#ifndef MILLRACE_NET_DETAIL_BIND_MATH_HPP
#define MILLRACE_NET_DETAIL_BIND_MATH_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "millrace/net/detail/bind/binding.hpp"
#include "millrace/net/detail/bind/broadcast.hpp"
#include "millrace/net/detail/bind/windows.hpp"
#include "millrace/net/detail/kernels.hpp"
#include "millrace/net/detail/operations.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
binding bind_to(const op::pointwise& action, operands in) {
  in[0].require_floats();
  const auto run = [action, count = in[0].count()](const step_context& step) {
    step.share(count, 1, [&](index_range part) {
      dispatch([&](auto target) {
        activate(target, action, step.input() + part.first, step.output() + part.first, part.count);
      });
    });
  };
  return {.shape = in[0].shape, .run = run, .may_overwrite = 0};
}

// The arithmetic on shapes. Unsigned, so that it wraps.
template <class... OnUse>
void combine_integers(op::binary::function kind, const broadcast& walk, const step_context& step) {
  walk.for_each_run({0, element_count(walk.shape())}, [&](const broadcast::run& run) {
    for (std::size_t i = 0; i < run.count; ++i) {
      const std::uint64_t a = step.input<std::uint64_t>(0)[run.offsets[0] + i * run.steps[0]];
      const std::uint64_t b = step.input<std::uint64_t>(1)[run.offsets[1] + i * run.steps[1]];
      step.output<std::uint64_t>()[run.first + i] =
          kind == op::binary::function::add ? a + b : a * b;
    }
  });
}

template <class... OnUse>
void combine_floats(op::binary::function kind, const broadcast& walk, const step_context& step) {
  step.share(element_count(walk.shape()), 2, [&](index_range part) {
    walk.for_each_run(part, [&](const broadcast::run& run) {
      // Both functions commute, so an operand that repeats can always go second.
      const std::size_t a = run.steps[0] == 0 ? 1 : 0;
      const std::size_t b = 1 - a;
      dispatch([&](auto target) {
        combine(target, kind, step.input(a) + run.offsets[a], step.input(b) + run.offsets[b],
                run.steps[b], step.output() + run.first, run.count);
      });
    });
  });
}

template <class... OnUse>
binding bind_to(const op::binary& action, operands in) {
  if (in[0].integer() != in[1].integer()) fail(errc::corrupt, "its inputs differ in type");
  dims second = in[1].shape;
  if (action.per_channel) {
    if (in[0].shape.size() < 2 || in[0].shape[1] != in[1].count()) {
      fail(errc::mismatch, "the input of shape ", shape_text(in[0].shape), " must have ",
           in[1].count(), " channels");
    }
    second.resize(in[0].shape.size() - 1, 1);
  }
  const broadcast walk{in[0].shape, second};
  const auto run = [walk, kind = action.kind,
                    compute = in[0].integer() ? combine_integers<> : combine_floats<>](
                       const step_context& step) { compute(kind, walk, step); };
  binding bound{.shape = walk.shape(), .run = run, .integer = in[0].integer()};
  if (in[0].shape == walk.shape()) bound.may_overwrite = 0;
  return bound;
}

template <class... OnUse>
binding bind_to(const op::mean& action, operands in) {
  in[0].require_floats();
  const std::vector<bool> listed = listed_axes(in[1], in[0].shape.size());
  dims kept = in[0].shape;  // With 1 for each axis that is averaged over.
  dims shape;
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    using enum op::mean::if_no_axes;
    const bool by_default = action.fallback == all || (action.fallback == spatial && axis >= 2);
    const bool averaged = in[1].count() == 0 ? by_default : listed[axis];
    if (averaged) kept[axis] = 1;
    if (!averaged || action.keep_axes) shape.push_back(kept[axis]);
  }
  if (in[0].count() == 0 && element_count(kept) != 0)
    fail(errc::mismatch, "there is nothing to average");

  const auto run = [walk = broadcast{in[0].shape, kept}, count = in[0].count(),
                    results = element_count(kept)](const step_context& step) {
    float* sums = step.output();
    std::fill_n(sums, results, 0.0F);
    const std::size_t slice = count / walk.separate_slices();
    step.share(walk.separate_slices(), slice, [&](index_range slices) {
      walk.for_each_run({slices.first * slice, slices.count * slice},
                        [&](const broadcast::run& part) {
                          float* to = sums + part.offsets[1];
                          dispatch([&](auto target) {
                            if (part.steps[1] == 0) {
                              *to += total(target, step.input() + part.first, part.count);
                            } else {
                              combine(target, op::binary::function::add, to,
                                      step.input() + part.first, 1, to, part.count);
                            }
                          });
                        });
    });
    const float share = static_cast<float>(results) / static_cast<float>(count);
    dispatch([&](auto target) {
      combine(target, op::binary::function::multiply, sums, &share, 0, sums, results);
    });
  };
  return {.shape = shape, .run = run};
}

template <class... OnUse>
binding bind_to(const op::softmax& action, operands in) {
  in[0].require_floats();
  const std::size_t axis = axis_among(action.axis, in[0].shape.size());
  const std::size_t length = action.with_later_axes ? in[0].count(axis) : in[0].shape[axis];
  const std::size_t stride = action.with_later_axes ? 1 : in[0].count(axis + 1);
  const auto run = [length, stride,
                    lines = in[0].count(0, axis) * stride](const step_context& step) {
    step.share(lines, 8 * length, [&](index_range part) {
      for (std::size_t line = part.first; line < part.end(); ++line) {
        const std::size_t first = line / stride * length * stride + line % stride;
        const float* from = step.input() + first;
        float* to = step.output() + first;
        const std::size_t end = length * stride;
        float largest = *from;
        double sum = 0;
        for (std::size_t i = 0; i < end; i += stride) largest = std::max(largest, from[i]);
        for (std::size_t i = 0; i < end; i += stride) sum += to[i] = std::exp(from[i] - largest);
        for (std::size_t i = 0; i < end; i += stride) to[i] /= static_cast<float>(sum);
      }
    });
  };
  return {.shape = in[0].shape, .run = run, .may_overwrite = 0};
}

template <class... OnUse>
binding bind_to(const op::pool& action, operands in) {
  in[0].require_floats();
  const pool_geometry sizes{action, as_images(in[0].shape, action.spatial_axes, "the input")};
  const auto run = [sizes](const step_context& step) {
    const std::size_t strips = sizes.in.images * sizes.in.channels * sizes.strips;
    const std::size_t tasks = std::min(strips, tasks_wanted(step.threads));
    run_with_scratch(step.threads, tasks, sizes.scratch_floats(),
                     [&](std::size_t task, float* scratch) {
                       dispatch([&](auto target) {
                         pool_strips(target, sizes, step.input(), step.output(),
                                     even_part(strips, tasks, task), scratch);
                       });
                     });
  };
  return {.shape = from_images(sizes.out.shape(), action.spatial_axes), .run = run};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_BIND_MATH_HPP
