// Products of two matrices of bytes, by the dense kernel. The left one is packed as they go.
#ifndef MILLRACE_CONV_DETAIL_INT8_PRODUCT_HPP
#define MILLRACE_CONV_DETAIL_INT8_PRODUCT_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "millrace/conv/detail/int8/kernels.hpp"
#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/tasks.hpp"

namespace millrace::inline v1::detail {

/// Each is a 1x1 layer whose weights are the left matrix, on an image that is the right one.
template <class... OnUse>
class byte_multiplier {
 public:
  explicit byte_multiplier(const int8_matmul& product)
      : product_{product},
        sizes_{{{product.rows, product.depth, 1, 1}, {}}, {1, product.depth, 1, product.columns}},
        cuts_{sizes_, kernel_kind::dense, set_, facts_of(set_), uses_dot_product(set_), 1} {}

  void run(std::size_t count, function_ref<matmul_operands(std::size_t)> operands_of,
           std::uint8_t* output, const executor_ref& threads) const {
    const tiling tiles{sizes_.out, cuts_.pitch / byte_cuts::tile_vectors, byte_cuts::tile_vectors};
    const std::size_t parts = std::min(tiles.size(), ceil_div(tasks_wanted(threads, 1), count));
    const std::size_t rows = product_.rows;
    const std::size_t terms_at = cuts_.scratch_floats() + dense_bytes::size(sizes_, cuts_);
    const activation none;
    const requantization ending{.output = product_.result};
    run_with_scratch(
        threads, count * parts, terms_at + 2 * rows, [&](std::size_t index, float* scratch) {
          const matmul_operands factors = operands_of(index / parts);
          const dense_bytes weights = packed(
              factors.left, reinterpret_cast<std::int32_t*>(scratch + cuts_.scratch_floats()));
          float* const scales = scratch + terms_at;
          float* const bias = std::fill_n(scales, rows, product_.left.scale * product_.right.scale);
          std::fill_n(bias, rows, 0.0F);
          const int8_buffers buffers{.input = factors.right,
                                     .output = output + index / parts * sizes_.out.size()};
          const byte_call call{sizes_, buffers, product_.right, scales, bias, none, ending};
          const tile_task task{.group = 0,
                               .tiles = even_part(tiles.size(), parts, index % parts),
                               .bands = {0, cuts_.bands}};
          dispatch(set_,
                   [&](auto target) { convolve(target, call, weights, tiles, task, scratch); });
        });
  }

 private:
  /// Weights are signed, so each is its level less 128.
  [[nodiscard]] dense_bytes packed(const std::uint8_t* left, std::int32_t* memory) const {
    dense_bytes weights{memory, sizes_, product_.right, cuts_};
    const int flip = product_.left.sign_bit ^ 0x80;
    for (std::size_t row = 0; row < product_.rows; ++row, left += product_.left_row_step) {
      weights.set(0, row, product_.left.zero_point - 128,
                  [left, flip, step = product_.left_step](std::size_t column) {
                    return static_cast<std::int8_t>(
                        left[static_cast<std::ptrdiff_t>(column) * step] ^ flip);
                  });
    }
    return weights;
  }

  const int8_matmul& product_;
  isa set_ = active_isa();
  call_geometry sizes_;
  byte_cuts cuts_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_PRODUCT_HPP
