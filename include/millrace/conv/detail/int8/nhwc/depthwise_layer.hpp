// A channels-last int8 depthwise layer.
#ifndef MILLRACE_CONV_DETAIL_INT8_NHWC_DEPTHWISE_LAYER_HPP
#define MILLRACE_CONV_DETAIL_INT8_NHWC_DEPTHWISE_LAYER_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "millrace/conv/detail/int8/channel_terms.hpp"
#include "millrace/conv/detail/int8/nhwc/kernels.hpp"
#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/network_layer.hpp"
#include "millrace/conv/detail/tasks.hpp"
#include "millrace/core/detail/model_scratch.hpp"

namespace millrace::inline v1::detail {

/// A K group is four taps of one channel, so the weights are packed as those of a layer with one
/// input channel and one group.
template <class... OnUse>
class nhwc_int8_depthwise_layer final : public network_layer {
 public:
  nhwc_int8_depthwise_layer(const layer_geometry& geometry, const integer_weights& weights,
                            std::span<const float> bias, const quant_params& input)
      : choice_{geometry, weights.values.data(), std::nullopt},
        terms_{weights, bias, input},
        weights_{weights.values.data(), as_one_group(geometry), input,
                 int8_operands{geometry, weights.values, input, choice_.set},
                 facts_of(choice_.set)},
        padding_(geometry.groups, input.quantize(0)) {}

  [[nodiscard]] const layer_geometry& geometry() const noexcept override {
    return choice_.geometry;
  }
  [[nodiscard]] layer_traits traits() const noexcept override {
    return {.precision = precision_kind::int8, .takes_nhwc = true, .gives_nhwc = true};
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes, const void* /*input*/,
                               std::size_t /*input_pitch*/) const override {
    conv_plan made = choice_.nhwc_depthwise_plan(sizes);
    made.precision = precision_kind::int8;
    made.dot_product = weights_.form().dot_product;
    made.weight_bytes = weights_.bytes();
    made.scratch_bytes = scratch_floats() * sizeof(float);
    return made;
  }

  void run(const call_geometry& sizes, const int8_buffers& buffers, std::size_t input_pitch,
           const activation& last_step, const requantization& requant,
           const executor_ref& threads) const override {
    const int8_call call = terms_.call(sizes, buffers, last_step, requant);
    const padded_input<std::uint8_t> input{sizes, static_cast<const std::uint8_t*>(buffers.input),
                                           input_pitch, padding_.data()};
    run_in_parts(threads, sizes.out.images * sizes.out.plane(), scratch_floats(),
                 [&](index_range pixels, float* scratch) {
                   dispatch(choice_.set, [&](auto target) {
                     convolve_depthwise(target, call, input, weights_, pixels, scratch);
                   });
                 });
  }

 private:
  static layer_geometry as_one_group(layer_geometry layer) noexcept {
    layer.rows = layer.groups;
    layer.groups = 1;
    return layer;
  }

  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return row_block * geometry().taps() * pointer_floats;
  }

  kernel_choice choice_;
  channel_terms terms_;
  int8_panels weights_;
  std::vector<std::uint8_t> padding_;  ///< A pixel of zero points.
  scratch_user scratch_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_DEPTHWISE_LAYER_HPP
