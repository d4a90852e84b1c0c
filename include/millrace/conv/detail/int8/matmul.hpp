// Quantised MatMul of two activations, by the dense kernel. Each call packs the left matrix.
#ifndef MILLRACE_CONV_DETAIL_INT8_MATMUL_HPP
#define MILLRACE_CONV_DETAIL_INT8_MATMUL_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "millrace/conv/detail/int8/kernels.hpp"
#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/tasks.hpp"

namespace millrace::inline v1::detail {

/// Runs a MatMul as a 1x1 convolution: the left matrix is the weights, and the right is the image.
template <class... OnUse>
class int8_matmul_runner {
 public:
  explicit int8_matmul_runner(const int8_matmul& product)
      : product_{product},
        sizes_{{{product.rows, product.depth, 1, 1}, {}}, {1, product.depth, 1, product.columns}},
        blocks_{sizes_, kernel_kind::dense, set_, facts_of(set_), uses_dot_product(set_), 1} {}

  void run(std::size_t count, function_ref<matmul_operands(std::size_t)> operands_of, void* output,
           const executor_ref& threads) const {
    const tiling tiles{sizes_.out, blocks_.pitch / int8_blocking::tile_vectors,
                       int8_blocking::tile_vectors};
    const std::size_t parts = std::min(tiles.size(), ceil_div(tasks_wanted(threads, 1), count));
    const std::size_t rows = product_.rows;
    const std::size_t terms_at =
        blocks_.scratch_floats() + dense_int8_weights::size(sizes_, blocks_);
    const std::size_t result_bytes = sizes_.out.size() * (product_.result ? 1 : sizeof(float));
    const activation none;
    const requantization requant{.output = product_.result};
    run_with_scratch(
        threads, count * parts, terms_at + 2 * rows, [&](std::size_t index, float* scratch) {
          const matmul_operands operands = operands_of(index / parts);
          const dense_int8_weights weights = packed(
              operands.left, reinterpret_cast<std::int32_t*>(scratch + blocks_.scratch_floats()));
          float* const scales = scratch + terms_at;
          float* const bias = std::fill_n(scales, rows, product_.left.scale * product_.right.scale);
          std::fill_n(bias, rows, 0.0F);
          const int8_buffers buffers{
              .input = operands.right,
              .output = static_cast<std::byte*>(output) + index / parts * result_bytes};
          const int8_call call{sizes_, buffers, product_.right, scales, bias, none, requant};
          const tile_task task{.group = 0,
                               .tiles = even_part(tiles.size(), parts, index % parts),
                               .bands = {0, blocks_.bands}};
          dispatch(set_,
                   [&](auto target) { convolve(target, call, weights, tiles, task, scratch); });
        });
  }

 private:
  /// The kernel takes int8 weights, so 128 comes off each uint8 value and off the zero point.
  [[nodiscard]] dense_int8_weights packed(const std::uint8_t* left, std::int32_t* memory) const {
    dense_int8_weights weights{memory, sizes_, product_.right, blocks_};
    const int sign_bit = product_.left.sign_bit ^ 0x80;
    for (std::size_t row = 0; row < product_.rows; ++row, left += product_.left_row_step) {
      if (blocks_.dot_product && product_.left_step == 1) {
        weights.set_from_bytes(row, product_.left.zero_point - 128, left,
                               static_cast<std::uint8_t>(sign_bit));
        continue;
      }
      weights.set(0, row, product_.left.zero_point - 128,
                  [left, sign_bit, step = product_.left_step](std::size_t column) {
                    return static_cast<std::int8_t>(
                        left[static_cast<std::ptrdiff_t>(column) * step] ^ sign_bit);
                  });
    }
    return weights;
  }

  const int8_matmul& product_;
  isa set_ = active_isa();
  call_geometry sizes_;
  int8_blocking blocks_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_MATMUL_HPP
