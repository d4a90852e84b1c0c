// A channels-last int8 layer that is a dense matrix product.
#ifndef MILLRACE_CONV_DETAIL_INT8_NHWC_PRODUCT_LAYER_HPP
#define MILLRACE_CONV_DETAIL_INT8_NHWC_PRODUCT_LAYER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "millrace/conv/detail/int8/channel_terms.hpp"
#include "millrace/conv/detail/int8/nhwc/kernels.hpp"
#include "millrace/conv/detail/int8/nhwc/layer.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/nhwc/schedule.hpp"
#include "millrace/conv/detail/tasks.hpp"
#include "millrace/core/detail/model_scratch.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class nhwc_int8_product_layer final : public nhwc_int8_layer {
 public:
  nhwc_int8_product_layer(const layer_geometry& geometry, const integer_weights& weights,
                          std::span<const float> bias, const quant_params& input)
      : choice_{geometry, weights.values.data(), std::nullopt},
        terms_{weights, bias, input},
        weights_{weights.values.data(), geometry, input,
                 int8_operands{geometry, weights.values, input, choice_.set}, facts_},
        padding_(geometry.groups * geometry.channels + cache_line, input.quantize(0)) {}

  [[nodiscard]] const layer_geometry& geometry() const noexcept override {
    return choice_.geometry;
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes) const override {
    conv_plan made =
        choice_.plan(sizes, kernel_kind::dense, "the network is estimated to be fastest this way");
    made.precision = precision_kind::int8;
    made.dot_product = weights_.form().dot_product;
    made.channels_last = true;
    made.weight_bytes = weights_.bytes();
    made.scratch_bytes = scratch_floats(most_pixels() + int8_tile_pixels) * sizeof(float);
    return made;
  }

  void run(const call_geometry& sizes, const int8_buffers& buffers, std::size_t input_pitch,
           const activation& last_step, const requantization& requant,
           const executor_ref& threads) const override {
    if (sizes.in.images == 0) return;
    const int8_call call = terms_.call(sizes, buffers, last_step, requant);
    const padded_input<std::uint8_t> input{sizes, static_cast<const std::uint8_t*>(buffers.input),
                                           input_pitch, padding_.data()};
    const product_schedule tasks{{sizes.out.images * sizes.out.plane(), int8_tile_pixels},
                                 {weights_.size(), 1},
                                 most_pixels(),
                                 most_pixels() / 2,
                                 threads.concurrency()};
    const auto run_task = [&](std::size_t task, float* scratch) {
      dispatch(choice_.set, [&](auto target) {
        convolve_direct(target, call, input, weights_, tasks.rows_of(task), tasks.panels_of(task),
                        scratch);
      });
    };
    run_with_scratch(threads, tasks.size(), scratch_floats(tasks.rows.largest()), run_task);
  }

 private:
  /// More pixels spread the fetching of weights over more work. Fewer keep the inputs near.
  [[nodiscard]] std::size_t most_pixels() const noexcept {
    if (weights_.bytes() <= facts_.caches.l2 / 4) return 48;
    const std::size_t each = std::max(weights_.form().im2col_bytes(), geometry().channels);
    return std::clamp<std::size_t>(facts_.caches.l2 / 4 / each, 56, 240);
  }

  [[nodiscard]] std::size_t scratch_floats(std::size_t pixels) const noexcept {
    return weights_.form().scratch_floats(pixels, geometry().taps());
  }

  kernel_choice choice_;
  target_facts facts_ = facts_of(choice_.set);
  channel_terms terms_;
  int8_panels weights_;
  std::vector<std::uint8_t> padding_;  ///< A pixel of zero points, and room for loads to overrun.
  scratch_user scratch_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_PRODUCT_LAYER_HPP
