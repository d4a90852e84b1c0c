// The layers that `conv2d` has too, behind the interface that a network runs them through.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_LAYER_ADAPTERS_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_LAYER_ADAPTERS_HPP

#include <cstddef>
#include <memory>
#include <utility>

#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/conv/detail/layer.hpp"
#include "millrace/conv/detail/network_layer.hpp"
#include "millrace/conv/detail/nhwc/layer.hpp"

namespace millrace::inline v1::detail {

inline conv_buffers as_floats(const int8_buffers& buffers) noexcept {
  return {static_cast<const float*>(buffers.input), static_cast<const float*>(buffers.residual),
          static_cast<float*>(buffers.output)};
}

inline input_runs float_runs(const call_geometry& sizes, const void* input, std::size_t pitch) {
  return input != nullptr ? input_runs::of(static_cast<const float*>(input), sizes.in, pitch)
                          : input_runs{};
}

class nchw_float_adapter final : public network_layer {
 public:
  explicit nchw_float_adapter(std::shared_ptr<const packed_layer> packed)
      : packed_{std::move(packed)} {}

  [[nodiscard]] const layer_geometry& geometry() const noexcept override {
    return geometry_of(*packed_);
  }
  [[nodiscard]] layer_traits traits() const noexcept override { return {}; }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes, const void* input,
                               std::size_t input_pitch) const override {
    return plan_of(*packed_, sizes, float_runs(sizes, input, input_pitch));
  }

  void run(const call_geometry& sizes, const int8_buffers& buffers, std::size_t /*input_pitch*/,
           const activation& last_step, const requantization& /*requant*/,
           const executor_ref& threads) const override {
    run_layer(*packed_, sizes, as_floats(buffers), last_step, threads);
  }

 private:
  std::shared_ptr<const packed_layer> packed_;
};

class nhwc_float_adapter final : public network_layer {
 public:
  explicit nhwc_float_adapter(std::shared_ptr<const nhwc_layer> packed)
      : packed_{std::move(packed)} {}

  [[nodiscard]] const layer_geometry& geometry() const noexcept override {
    return packed_->geometry();
  }

  [[nodiscard]] layer_traits traits() const noexcept override {
    return {.takes_nhwc = !packed_->takes_nchw(),
            .gives_nhwc = true,
            .adds_residual = !packed_->is_depthwise(),
            .link = packed_.get()};
  }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes, const void* input,
                               std::size_t input_pitch) const override {
    const input_runs values = float_runs(sizes, input, input_pitch);
    conv_plan made = packed_->plan(sizes, values);
    made.input_sparsity = values.zero_share();
    return made;
  }

  void run(const call_geometry& sizes, const int8_buffers& buffers, std::size_t input_pitch,
           const activation& last_step, const requantization& /*requant*/,
           const executor_ref& threads) const override {
    packed_->run(sizes, {as_floats(buffers), input_pitch}, last_step, threads);
  }

 private:
  std::shared_ptr<const nhwc_layer> packed_;
};

class nchw_int8_adapter final : public network_layer {
 public:
  explicit nchw_int8_adapter(std::shared_ptr<const quantized_layer<>> packed)
      : packed_{std::move(packed)} {}

  [[nodiscard]] const layer_geometry& geometry() const noexcept override {
    return geometry_of(*packed_);
  }
  [[nodiscard]] layer_traits traits() const noexcept override { return {precision_kind::int8}; }

  [[nodiscard]] conv_plan plan(const call_geometry& sizes, const void* /*input*/,
                               std::size_t /*input_pitch*/) const override {
    return plan_of(*packed_, sizes);
  }

  void run(const call_geometry& sizes, const int8_buffers& buffers, std::size_t /*input_pitch*/,
           const activation& last_step, const requantization& requant,
           const executor_ref& threads) const override {
    run_layer(*packed_, sizes, buffers, last_step, requant, threads);
  }

 private:
  std::shared_ptr<const quantized_layer<>> packed_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_LAYER_ADAPTERS_HPP
