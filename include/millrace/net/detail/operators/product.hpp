// Matrix products whose right side is no packed weight, and attention.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_PRODUCT_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_PRODUCT_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/operators/normalization.hpp"

namespace millrace::inline v1::detail {

/// Both have the same batch axes, and the rows of `right` have no gaps.
template <class... OnUse>
operand multiplied(builder& plan, const operand& left, const operand& right) {
  const std::size_t batch_axes = left.rank() - 2;
  const matrix_product sizes{left.shape[batch_axes], left.shape.back(),
                             right.shape.back(),     left.strides[batch_axes],
                             left.strides.back(),    right.strides[batch_axes]};
  dims shape = left.shape;
  shape.back() = sizes.columns;
  const auto run = [sizes, shape, batch_axes, count = left.count(0, batch_axes),
                    left_strides = left.strides,
                    right_strides = right.strides](const step_context& step) {
    const std::size_t strips = std::max<std::size_t>(sizes.columns / product_strip, 1);
    const std::size_t vectors = ceil_div(sizes.columns, widest_vector);
    run_with_scratch(
        step.threads, count * strips, 4 * widest_vector * sizes.depth,
        [&](std::size_t task, float* panel) {
          const float* a = step.input(0);
          const float* b = step.input(1);
          for (std::size_t axis = batch_axes, rest = task / strips; axis-- > 0;
               rest /= shape[axis]) {
            a += static_cast<std::ptrdiff_t>(rest % shape[axis]) * left_strides[axis];
            b += static_cast<std::ptrdiff_t>(rest % shape[axis]) * right_strides[axis];
          }
          const index_range part = even_part(vectors, strips, task % strips);
          const std::size_t first = part.first * widest_vector;
          float* const out = step.output() + task / strips * sizes.rows * sizes.columns;
          dispatch([&](auto target) {
            multiply_matrices(target, sizes,
                              {first, std::min(part.count * widest_vector, sizes.columns - first)},
                              a, b, out, panel);
          });
        });
  };
  return plan.compute(operand::packed(element_kind::real, shape), {left, right}, run);
}

/// As NumPy's matmul. Where the columns of `left` have no gaps, so have those of the result, which
/// keeps a transformer's tokens side by side.
template <class... OnUse>
operand matrix_product_of(builder& plan, operand left, operand right) {
  if (left.rank() == 0 || right.rank() == 0 ||
      left.shape.back() != right.shape[std::max<std::size_t>(right.rank(), 2) - 2]) {
    fail(errc::mismatch, "shapes ", shape_text(left.shape), " and ", shape_text(right.shape),
         " cannot be multiplied");
  }
  const bool left_is_vector = left.rank() == 1;
  const bool right_is_vector = right.rank() == 1;
  if (left_is_vector) left = left.with_axis(0);
  if (right_is_vector) right = right.with_axis(1);
  const auto turned = [](const operand& x) {
    return x.with_axes_swapped(x.rank() - 2, x.rank() - 1);
  };
  const auto run_of = [](const operand& x) { return x.strides.back() == 1 ? x.shape.back() : 0; };
  const bool turn = run_of(turned(left)) >= std::min(widest_vector, run_of(right) + 1);
  if (turn) left = turned(std::exchange(right, turned(left)));
  if (right.strides.back() != 1) right = laid_out(plan, right);

  const dims batch = broadcast_shape({left.shape.begin(), left.shape.end() - 2},
                                     {right.shape.begin(), right.shape.end() - 2});
  const auto batched = [&](const operand& x) {
    dims shape = batch;
    shape.insert(shape.end(), x.shape.end() - 2, x.shape.end());
    return x.broadcast_to(shape);
  };
  operand result = multiplied(plan, batched(left), batched(right));
  if (turn) result = turned(result);
  if (left_is_vector) result = result.without_axis(batch.size());
  return right_is_vector ? result.without_axis(result.rank() - 1) : result;
}

namespace op {

template <class... OnUse>
operand matmul(node_call& call) {
  return matrix_product_of(call.plan, call.reals(0), call.reals(1));
}

template <class... OnUse>
operand gemm(node_call& call) {
  const auto matrix = [&](std::size_t index, std::string_view turned) {
    const operand& x = call.reals(index);
    if (x.rank() != 2)
      fail(errc::mismatch, "input ", index, " must be a matrix, but has shape ",
           shape_text(x.shape));
    return call.subject.flag(turned) ? x.with_axes_swapped(0, 1) : x;
  };
  const operand product = matrix_product_of(call.plan, matrix(0, "transA"), matrix(1, "transB"));
  const operand addend =
      call.has(2) ? mapped_by(call.plan, formula::multiply,
                              {call.reals(2), operand::scalar(call.subject.number("beta", 1))})
                  : operand::scalar(0);
  return mapped_by(call.plan, formula::multiply_add,
                   {product, operand::scalar(call.subject.number("alpha", 1)), addend});
}

/// An input of Attention as (batch, heads, tokens, features).
template <class... OnUse>
operand by_heads(node_call& call, std::size_t index, std::string_view attribute_name) {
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

template <class... OnUse>
operand attention(node_call& call) {
  const auto map = [&](formula kind, std::vector<operand> in) {
    return mapped_by(call.plan, kind, std::move(in));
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
    const operand& mask = call.reals(3);
    scores = mask.kind == element_kind::boolean ? map(formula::select, {mask, scores, never})
                                                : map(formula::add, {scores, mask});
  }
  if (scores.rank() != 4) fail(errc::mismatch, "its mask has more than 4 dimensions");
  if (call.subject.flag("is_causal")) {
    const auto places = [&](std::size_t axis) {
      return counting(call.plan, scores.shape[axis], element_kind::real);
    };
    scores = map(formula::select,
                 {map(formula::less_or_equal, {places(3), places(2).with_axis(1)}), scores, never});
  }
  operand result = matrix_product_of(
      call.plan, along_axis(call.plan, line_work::softmax, scores, 3), shared_by_queries(2));
  if (call.has(3)) {  // A token that may attend to none gives zeros.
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
