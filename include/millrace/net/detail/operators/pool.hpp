// Pooling operators, for float32 and 8-bit tensors.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_POOL_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_POOL_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "millrace/net/detail/operators/normalization.hpp"
#include "millrace/net/detail/operators/window_sizes.hpp"

namespace millrace::inline v1::detail {

inline pool_geometry pool_sizes(const node& subject, const dims& shape) {
  const window_attributes window{subject};
  if (subject.integers("kernel_shape").empty()) fail(errc::corrupt, "it has no kernel_shape");
  return {window, subject.has(trait::averages), as_images(shape, window.axes, "the input")};
}

/// Whether `x` is NHWC, with enough channels to fill the widest vector.
inline bool has_channels_last(const operand& x) {
  return x.rank() > 2 && x.strides[1] == 1 && x.shape[1] >= widest_vector;
}

/// A quantised AveragePool. Each plane is dequantised, pooled and quantised while it is in cache.
template <class... OnUse>
operand average_pooled(builder& plan, const node& subject, const quantized_operand& x,
                       const quant_params& params) {
  const pool_geometry sizes = pool_sizes(subject, x.data.shape);
  const auto run = [sizes, given = x.params, params](const step_context& step) {
    const std::size_t planes = sizes.in.images * sizes.in.channels;

    const std::size_t in = sizes.in.plane();
    const std::size_t out = sizes.out.plane();
    run_in_parts(step.threads, planes, sizes.scratch_floats() + in + out,
                 [&](index_range part, float* scratch) {
                   float* const values = scratch + sizes.scratch_floats();
                   dispatch([&](auto target) {
                     for (std::size_t plane = part.first; plane < part.end(); ++plane) {
                       dequantize_run(target, given, step.input<std::uint8_t>() + plane * in, in,
                                      values);
                       pool_strips(target, sizes, values, values + in, {0, sizes.strips}, scratch);
                       quantize_run(target, params, values + in, out,
                                    step.output<std::uint8_t>() + plane * out);
                     }
                   });
                 });
  };
  return plan.compute(
      operand::packed(kind_of(params), from_images(sizes.out.shape(), x.data.rank() - 2)),
      {laid_out(plan, x.data)}, run);
}

/// A quantised GlobalAveragePool. The planes must not be empty.
template <class... OnUse>
operand globally_averaged(builder& plan, const quantized_operand& x, const quant_params& params) {
  dims shape = x.data.shape;
  std::fill(shape.begin() + 2, shape.end(), 1);
  const std::size_t size = x.data.count(2);
  const auto mean_of = [given = x.params, params, size](auto sum) {
    const double steps = static_cast<double>(sum) / static_cast<double>(size) - given.zero_point;
    return params.quantize(static_cast<float>(steps * given.scale));
  };
  const std::uint8_t flip = x.params.sign_bit;
  if (has_channels_last(x.data) && size <= INT32_MAX / 255) {
    const auto run = [=, images = shape[0], channels = shape[1]](const step_context& step) {
      run_in_parts(step.threads, images, channels, [&](index_range part, float* scratch) {
        auto* const sums = reinterpret_cast<std::int32_t*>(scratch);
        for (std::size_t image = part.first; image < part.end(); ++image) {
          dispatch([&](auto target) {
            sum_channels(target, flip, step.input<std::uint8_t>() + image * size * channels, size,
                         channels, sums);
          });
          std::transform(sums, sums + channels, step.output<std::uint8_t>() + image * channels,
                         mean_of);
        }
      });
    };
    return plan.compute(operand::packed(kind_of(params), shape),
                        {laid_out(plan, x.data, with_innermost(row_major(shape.size()), 1))}, run);
  }
  const auto run = [=, planes = x.data.count(0, 2)](const step_context& step) {
    step.share(planes, size / sizeof(float) + 1, [&](index_range part) {
      for (std::size_t plane = part.first; plane < part.end(); ++plane) {
        step.output<std::uint8_t>()[plane] = mean_of(dispatch([&](auto target) {
          return sum_as_uint8(target, flip, step.input<std::uint8_t>() + plane * size, size);
        }));
      }
    });
  };
  return plan.compute(operand::packed(kind_of(params), shape), {laid_out(plan, x.data)}, run);
}

namespace op {

template <class... OnUse>
operand pool(node_call& call) {
  const operand& x = call.input().is_byte() ? call.input() : call.reals();
  const bool is_nhwc = has_channels_last(x);
  const axis_order order = is_nhwc ? with_innermost(row_major(x.rank()), 1) : row_major(x.rank());
  const pool_geometry sizes = pool_sizes(call.subject, x.shape);
  const auto run = [sizes, is_nhwc, kind = x.kind](const step_context& step) {
    const auto pool_part = [&](index_range part, float* scratch) {
      dispatch([&](auto target) {
        if (!is_byte(kind)) {
          return is_nhwc ? pool_nhwc_rows(target, sizes, step.input(), step.output(), part, scratch)
                         : pool_strips(target, sizes, step.input(), step.output(), part, scratch);
        }
        const std::uint8_t flip = identity_quantization(kind).sign_bit;
        const auto* const from = step.input<std::uint8_t>();
        auto* const to = step.output<std::uint8_t>();
        is_nhwc ? pool_nhwc_byte_rows(target, sizes, flip, from, to, part, scratch)
                : pool_byte_strips(target, sizes, flip, from, to, part, scratch);
      });
    };
    const image_batch& in = sizes.in;
    run_in_parts(step.threads,
                 in.images * (is_nhwc ? sizes.out.height : in.channels * sizes.strips),
                 is_nhwc ? in.width * in.channels : sizes.scratch_floats(), pool_part);
  };
  const dims shape = from_images(sizes.out.shape(), x.rank() - 2);
  return call.plan.compute(operand::packed(x.kind, shape, order), {laid_out(call.plan, x, order)},
                           run);
}

template <class... OnUse>
operand global_pool(node_call& call) {
  const dims axes = axes_from(2, call.reals().rank());
  return call.subject.has(trait::averages)
             ? averaged(call.plan, call.input(), axes)
             : reduced(call.plan, line_work::maximum, call.input(), axes);
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_POOL_HPP
