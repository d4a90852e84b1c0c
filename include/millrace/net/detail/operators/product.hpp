// MatMul and Gemm without packed weights, and Attention.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_PRODUCT_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_PRODUCT_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/matrix_factors.hpp"
#include "millrace/net/detail/operators/normalization.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
operand matrix_product_of(builder& plan, const operand& a, const operand& b) {
  matrix_factors factors{a, b};
  if (factors.right.strides.back() != 1) factors.right = laid_out(plan, factors.right);
  const auto [left, right] = factors.batched();
  const std::size_t batch_axes = left.rank() - 2;
  const matrix_product sizes{left.shape[batch_axes], left.shape.back(),
                             right.shape.back(),     left.strides[batch_axes],
                             left.strides.back(),    right.strides[batch_axes]};
  const auto run = [sizes, count = left.count(0, batch_axes), lefts = matrix_offsets{left},
                    rights = matrix_offsets{right}](const step_context& step) {
    const std::size_t strips = std::max<std::size_t>(sizes.columns / product_strip, 1);
    const std::size_t vectors = ceil_div(sizes.columns, widest_vector);
    run_with_scratch(
        step.threads, count * strips, 4 * widest_vector * sizes.depth,
        [&](std::size_t task, float* panel) {
          const std::size_t index = task / strips;
          const index_range part = even_part(vectors, strips, task % strips);
          const std::size_t first = part.first * widest_vector;
          float* const out = step.output() + index * sizes.rows * sizes.columns;
          dispatch([&](auto target) {
            multiply_matrices(
                target, sizes, {first, std::min(part.count * widest_vector, sizes.columns - first)},
                step.input(0) + lefts[index], step.input(1) + rights[index], out, panel);
          });
        });
  };
  return factors.restored(
      plan.compute(operand::packed(element_kind::real, factors.shape), {left, right}, run));
}

namespace op {

template <class... OnUse>
operand matmul(node_call& call) {
  return matrix_product_of(call.plan, call.reals(0), call.reals(1));
}

template <class... OnUse>
operand gemm(node_call& call) {
  const auto matrix = [&](std::size_t index, std::string_view transpose_flag) {
    const operand& x = call.reals(index);
    if (x.rank() != 2 && (index != 0 || !call.subject.flag("any_rank")))
      fail(errc::mismatch, "input ", index, " must be a matrix, but has shape ",
           shape_text(x.shape));
    return call.subject.flag(transpose_flag) && x.rank() > 1
               ? x.with_axes_swapped(x.rank() - 2, x.rank() - 1)
               : x;
  };
  const operand product = matrix_product_of(call.plan, matrix(0, "transA"), matrix(1, "transB"));
  const operand addend =
      call.has(2) ? eltwise(call.plan, formula::multiply,
                            {call.reals(2), operand::scalar(call.subject.number("beta", 1))})
                  : operand::scalar(0);
  return eltwise(call.plan, formula::multiply_add,
                 {product, operand::scalar(call.subject.number("alpha", 1)), addend});
}

/// An input of Attention as (batch, heads, tokens, features).
inline operand by_heads(node_call& call, std::size_t index, std::string_view attribute_name) {
  const operand& x = call.reals(index);
  if (x.rank() == 4) return x;
  const auto heads = static_cast<std::size_t>(call.subject.integer(attribute_name, 0));
  if (x.rank() != 3 || heads == 0 || x.shape[2] < heads || x.shape[2] % heads != 0) {
    fail(errc::mismatch, "input ", index, " of shape ", shape_text(x.shape), " does not have ",
         heads, " heads");
  }
  return reshaped(call.plan, x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads})
      .with_axes_swapped(1, 2);
}

/// The attention mask. If its last axis is shorter than `keys`, the remaining keys are masked out.
inline operand attention_mask(node_call& call, std::size_t keys) {
  const operand& mask = call.reals(3);
  if (mask.rank() == 0 || mask.shape.back() >= keys) return mask;
  // Opset 23's text broadcasts it, ONNX's reference pads it, and ONNX Runtime refuses it.
  if (call.subject.opset < 24) {
    fail(errc::unsupported, "its mask of shape ", shape_text(mask.shape), " is ambiguous for ",
         keys, " keys before opset 24; expand its last axis");
  }
  dims rest = mask.shape;
  rest.back() = keys - rest.back();
  const float left_out = mask.kind == element_kind::boolean ? 0 : -activation::infinity;
  return concat_of(call.plan, {mask, operand::scalar(left_out, mask.kind).broadcast_to(rest)},
                   mask.rank() - 1);
}

template <class... OnUse>
operand attention(node_call& call) {
  const auto map = [&](formula kind, std::vector<operand> in) {
    return eltwise(call.plan, kind, std::move(in));
  };
  const operand queries = by_heads(call, 0, "q_num_heads");
  const auto shared_by_queries = [&](std::size_t index) {
    const operand x = by_heads(call, index, "kv_num_heads");
    if (x.shape[1] == 0 || queries.shape[1] % x.shape[1] != 0)
      fail(errc::mismatch, queries.shape[1], " heads cannot share ", x.shape[1]);
    return reshaped(call.plan, x.with_axis(2, queries.shape[1] / x.shape[1]),
                    {x.shape[0], queries.shape[1], x.shape[2], x.shape[3]});
  };
  const float scale =
      call.subject.number("scale", 1 / std::sqrt(static_cast<float>(queries.shape[3])));
  operand scores =
      matrix_product_of(call.plan, map(formula::multiply, {queries, operand::scalar(scale)}),
                        shared_by_queries(1).with_axes_swapped(2, 3));
  const operand never = operand::scalar(-std::numeric_limits<float>::infinity());
  if (call.has(3)) {
    const operand mask = attention_mask(call, scores.shape[3]);
    scores = mask.kind == element_kind::boolean ? map(formula::select, {mask, scores, never})
                                                : map(formula::add, {scores, mask});
  }
  if (scores.rank() != 4) fail(errc::mismatch, "its mask has more than 4 dimensions");
  if (call.subject.flag("is_causal")) {
    const auto positions = [&](std::size_t axis) {
      return counting(call.plan, scores.shape[axis], element_kind::real);
    };
    scores = map(
        formula::select,
        {map(formula::less_or_equal, {positions(3), positions(2).with_axis(1)}), scores, never});
  }
  operand result = matrix_product_of(
      call.plan, along_axis(call.plan, line_work::softmax, scores, 3), shared_by_queries(2));
  if (call.has(3)) {  // A fully masked token gives zeros.
    const operand is_alone =
        map(formula::equal, {reduced(call.plan, line_work::maximum, scores, {3}), never});
    result = map(formula::select, {is_alone, operand::scalar(0), result});
  }
  if (call.input().rank() == 4) return result;
  return reshaped(call.plan, result.with_axes_swapped(1, 2),
                  {result.shape[0], result.shape[2], result.shape[1] * result.shape[3]});
}

}  // namespace op

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_PRODUCT_HPP
