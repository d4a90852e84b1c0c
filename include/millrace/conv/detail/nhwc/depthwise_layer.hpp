// A channels-last depthwise layer.
#ifndef MILLRACE_CONV_DETAIL_NHWC_DEPTHWISE_LAYER_HPP
#define MILLRACE_CONV_DETAIL_NHWC_DEPTHWISE_LAYER_HPP

#include <cstddef>
#include <optional>
#include <span>

#include "millrace/conv/detail/kernel_choice.hpp"
#include "millrace/conv/detail/nhwc/kernels.hpp"
#include "millrace/conv/detail/nhwc/layer.hpp"
#include "millrace/conv/detail/tasks.hpp"

namespace millrace::inline v1::detail {

class nhwc_depthwise_layer final : public nhwc_layer {
 public:
  nhwc_depthwise_layer(const layer_geometry& geometry, const float* oihw,
                       std::span<const float> bias)
      : choice_{geometry, oihw, std::nullopt},
        weights_{oihw, bias, geometry, facts_of(choice_.set)} {}

  [[nodiscard]] const layer_geometry& geometry() const noexcept override {
    return choice_.geometry;
  }
  [[nodiscard]] bool is_depthwise() const noexcept override { return true; }
  [[nodiscard]] bool takes_nchw() const noexcept override { return false; }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes,
                               const input_runs& /*input*/) const override {
    conv_plan made = choice_.nhwc_depthwise_plan(sizes);
    made.weight_bytes = weights_.bytes();
    return made;
  }

  void run(const call_geometry& sizes, const nhwc_buffers& buffers, const activation& last_step,
           const executor_ref& threads) const override {
    run_in_parts(threads, sizes.out.images * sizes.out.height, 0,
                 [&](index_range rows, float*) { run_rows(sizes, buffers, last_step, rows); });
  }

  void run_alone(const call_geometry& sizes, const nhwc_buffers& buffers,
                 const activation& last_step, float* /*scratch*/) const override {
    run_rows(sizes, buffers, last_step, {0, sizes.out.images * sizes.out.height});
  }

 private:
  void run_rows(const call_geometry& sizes, const nhwc_buffers& buffers,
                const activation& last_step, index_range rows) const {
    const nhwc_call call{{sizes, buffers, nullptr, last_step, false}, buffers.input_pitch, nullptr};
    dispatch(choice_.set, [&](auto target) { convolve_depthwise(target, call, weights_, rows); });
  }

  kernel_choice choice_;
  nhwc_depthwise_weights weights_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_DEPTHWISE_LAYER_HPP
