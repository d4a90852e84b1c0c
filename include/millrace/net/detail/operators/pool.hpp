// Pooling.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_POOL_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_POOL_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/net/detail/operators/normalization.hpp"
#include "millrace/net/detail/operators/window_sizes.hpp"

namespace millrace::inline v1::detail::op {

template <bool Average>
operand pool(node_call& call) {
  const window_attributes window{call.subject};
  if (call.subject.integers("kernel_shape").empty()) fail(errc::corrupt, "it has no kernel_shape");
  const operand x = laid_out(call.plan, call.reals());
  const pool_geometry sizes{window, Average, as_images(x.shape, window.axes, "the input")};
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
  return call.plan.compute(operand::packed(x.kind, from_images(sizes.out.shape(), window.axes)),
                           {x}, run);
}

template <bool Average>
operand global_pool(node_call& call) {
  const dims axes = axes_from(2, call.reals().rank());
  return Average ? averaged(call.plan, call.input(), axes)
                 : reduced(call.plan, line_work::maximum, call.input(), axes);
}

}  // namespace millrace::inline v1::detail::op

#endif  // MILLRACE_NET_DETAIL_OPERATORS_POOL_HPP
