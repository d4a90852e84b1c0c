// MatMul of two quantised activations, as in quantised attention.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_QUANTIZED_PRODUCT_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_QUANTIZED_PRODUCT_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/net/detail/operators/matrix_factors.hpp"
#include "millrace/net/detail/operators/quantized_operand.hpp"

namespace millrace::inline v1::detail {

/// Whether the int8 kernel supports this product.
inline bool can_multiply(const quantized_operand& a, const quantized_operand& b) {
  return a.data.rank() != 0 && a.data.count() != 0 &&
         a.data.shape.back() <= int8_matmul::max_depth && is_scale(a.params.scale * b.params.scale);
}

/// The result is quantised by `params`, or else float32.
template <class... OnUse>
operand quantized_product(builder& plan, const quantized_operand& a, const quantized_operand& b,
                          const std::optional<quant_params>& params) {
  matrix_factors factors{a.data, b.data};
  const auto row_step = [](const operand& x) { return x.strides[x.rank() - 2]; };
  if (factors.right.strides.back() != 1 ||
      std::cmp_not_equal(row_step(factors.right), factors.shape.back()))
    factors.right = laid_out(plan, factors.right);
  const auto [left, right] = factors.batched();
  const int8_matmul product{.rows = left.shape[left.rank() - 2],
                            .depth = left.shape.back(),
                            .columns = right.shape.back(),
                            .left_row_step = row_step(left),
                            .left_step = left.strides.back(),
                            .left = (factors.are_transposed ? b : a).params,
                            .right = (factors.are_transposed ? a : b).params,
                            .result = params};
  const auto run = [product, count = left.count(0, left.rank() - 2), lefts = matrix_offsets{left},
                    rights = matrix_offsets{right}](const step_context& step) {
    const auto operands_of = [&](std::size_t index) {
      return matmul_operands{step.input<std::uint8_t>(0) + lefts[index],
                             step.input<std::uint8_t>(1) + rights[index]};
    };
    run_matmul(product, count, operands_of, step.result, step.threads);
  };
  return factors.restored(
      plan.compute(operand::packed(params ? kind_of(*params) : element_kind::real, factors.shape),
                   {left, right}, run, {.precision = precision_kind::int8}));
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_QUANTIZED_PRODUCT_HPP
