// The packed weights that a conv2d holds, for each Precision.
#ifndef MILLRACE_CONV_DETAIL_LAYER_HANDLE_HPP
#define MILLRACE_CONV_DETAIL_LAYER_HANDLE_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>

#include "millrace/conv/detail/int8/layer.hpp"
#include "millrace/conv/detail/layer.hpp"
#include "millrace/conv/detail/operands.hpp"
#include "millrace/conv/precision.hpp"

namespace millrace::inline v1::detail {

template <class Precision>
struct layer_handle {
  template <class Weights>
  static constexpr bool takes() {
    return check_float_tensors<Weights>();
  }

  template <class Weights>
  void pack(const layer_geometry& geometry, const Weights& weights, std::span<const float> bias,
            const full_precision& /*precision*/, std::optional<kernel_kind> forced,
            std::size_t threads) {
    packed = pack_layer(geometry, contiguous<float>{weights}.data(), bias, forced, threads);
  }

  void run(const call_geometry& sizes, const conv_buffers& buffers, const activation& last_step,
           const executor_ref& threads) const {
    run_layer(*packed, sizes, buffers, last_step, threads);
  }

  std::shared_ptr<const packed_layer> packed;
};

template <class Input, class Output>
struct layer_handle<quantized<Input, Output>> {
  template <class Weights>
  static constexpr bool takes() {
    if constexpr (tensor_of<Weights, std::int8_t>) {
      return true;
    } else {
      return check_float_tensors<Weights>();
    }
  }

  template <class Weights>
  void pack(const layer_geometry& geometry, const Weights& weights, std::span<const float> bias,
            const quantized<Input, Output>& precision, std::optional<kernel_kind> forced,
            std::size_t threads) {
    const quant_params input{precision.input, std::is_signed_v<Input>, "the input"};
    if constexpr (quantized_type<Output>) {
      requant.output.emplace(precision.output, std::is_signed_v<Output>, "the output");
      requant.residual.emplace(precision.residual, std::is_signed_v<Output>, "the residual");
    }
    integer_weights integers;
    if constexpr (tensor_of<Weights, float>) {
      if (!precision.weight_scales.empty())
        fail(errc::invalid_argument, "weight_scales are for int8 weights, and these are floats");
      integers = quantize_weights({contiguous<float>{weights}.data(), weights.size()}, bias.size());
    } else {
      integers = weights_with_scales({contiguous<std::int8_t>{weights}.data(), weights.size()},
                                     bias.size(), precision.weight_scales);
    }
    packed = pack_layer(geometry, integers, bias, input, forced, threads);
  }

  void run(const call_geometry& sizes, const int8_buffers& buffers, const activation& last_step,
           const executor_ref& threads) const {
    run_layer(*packed, sizes, buffers, last_step, requant, threads);
  }

  std::shared_ptr<const quantized_layer<>> packed;
  requantization requant;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_LAYER_HANDLE_HPP
