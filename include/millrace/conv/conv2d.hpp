// A convolution layer that is faster the more of its weights or its inputs are zero.
#ifndef MILLRACE_CONV_CONV2D_HPP
#define MILLRACE_CONV_CONV2D_HPP

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "millrace/conv/detail/layer_handle.hpp"
#include "millrace/conv/detail/operands.hpp"
#include "millrace/conv/options.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/conv/policies.hpp"
#include "millrace/conv/precision.hpp"
#include "millrace/core/policy.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/core/thread_pool.hpp"

namespace millrace::inline v1 {

/// Convolution from NCHW to NCHW with OIHW weights: epilogue(input * weights + bias + residual), in
/// float32 or int8. It keeps its own packed copy of the weights, which its copies share. Calls are
/// safe from many threads, on inputs of any size, and allocate nothing when they are repeated.
///
///     conv2d stem{weights, bias, {.stride = 2, .padding = 3}, relu{}};
template <conv_kernel Kernel = automatic, epilogue Epilogue = identity,
          executor Executor = thread_pool, conv_precision Precision = full_precision>
class conv2d {
 public:
  using kernel_type = Kernel;
  using epilogue_type = Epilogue;
  using executor_type = Executor;
  using precision_type = Precision;
  using input_type = typename Precision::input_type;
  using output_type = typename Precision::output_type;

  /// `policies` are a Kernel, an Epilogue, an Executor and a Precision, each optional, in any
  /// order.
  template <detail::array_like Weights, detail::array_like Bias, class... Policies>
  conv2d(const Weights& weights, const Bias& bias, const conv_options& options = {},
         const Policies&... policies)
      : epilogue_{detail::policy_among<Epilogue>(policies...)},
        threads_{detail::policy_among<Executor>(policies...)} {
    static_assert(
        detail::policies_fit<Policies...>::template among<Kernel, Epilogue, Executor, Precision>,
        "millrace::conv2d: after the options come at most one kernel (automatic, sparse "
        "or dense), one epilogue (a function from float to float), one executor and one precision");

    if constexpr (handle::template takes<Weights>()) {
      if constexpr (detail::check_float_tensors<Bias>()) {
        const detail::shape4 shape = detail::shape_of<4>(weights, "the weights (OIHW)");
        const detail::layer_geometry geometry{shape, options};
        detail::require_shape(bias, std::array{shape[0]}, "the bias");
        layer_.pack(geometry, weights, std::span{detail::contiguous<float>{bias}.data(), shape[0]},
                    detail::policy_among<Precision>(policies...), detail::forced_kernel<Kernel>(),
                    threads_.concurrency());
      }
    }
  }

  /// A layer with no bias.
  template <detail::array_like Weights, class... Policies>
  explicit conv2d(const Weights& weights, const conv_options& options = {},
                  const Policies&... policies)
      : conv2d{weights, zero_bias(weights), options, policies...} {}

  // No move operations: a moved-from layer stays usable.
  conv2d(const conv2d&) = default;
  conv2d& operator=(const conv2d&) = default;
  ~conv2d() = default;

  template <detail::array_like Input>
  [[nodiscard]] tensor<output_type, 4> operator()(const Input& input) const {
    tensor<output_type, 4> output;
    (*this)(input, output);
    return output;
  }

  /// A container is resized to fit. A view or adaptor must have the right shape and no gaps.
  /// `output` may not overlap `input`.
  template <detail::array_like Input, detail::array_like Output>
  void operator()(const Input& input, Output&& output) const {
    if constexpr (takes<Input, Output>()) {
      const detail::call_geometry sizes = geometry_of(input);
      const detail::contiguous<input_type> from{input};
      detail::require_apart(output, std::as_bytes(std::span{from.data(), input.size()}));
      const auto to = detail::claim_output(output, sizes.out.shape());
      run(sizes, from.data(), nullptr, to.data());
    }
  }

  /// `residual` has the output's shape. It may be `output` itself, but not overlap it otherwise.
  template <detail::array_like Input, detail::array_like Residual, detail::array_like Output>
  void operator()(const Input& input, const Residual& residual, Output&& output) const {
    if constexpr (takes<Input, Residual, Output>()) {
      const detail::call_geometry sizes = geometry_of(input);
      detail::require_shape(residual, sizes.out.shape(), "the residual");
      const detail::contiguous<input_type> from{input};
      const detail::contiguous<output_type> added{residual};
      const output_type* before = detail::row_major_data(output);
      const bool in_place = before == added.data() && output.size() == residual.size();
      if (before != nullptr && !in_place &&
          detail::overlap(std::as_bytes(std::span{before, output.size()}),
                          std::as_bytes(std::span{added.data(), residual.size()}))) {
        detail::fail(errc::invalid_argument, "the output overlaps a part of the residual");
      }
      detail::require_apart(output, std::as_bytes(std::span{from.data(), input.size()}));
      const auto to = detail::claim_output(output, sizes.out.shape());
      run(sizes, from.data(), added.data(), to.data());
    }
  }

  /// The kernel, output shape and memory for an NCHW input of this shape that has no zeros.
  [[nodiscard]] conv_plan plan(const std::array<std::size_t, 4>& input_shape) const {
    return detail::plan_of(*layer_.packed, {detail::geometry_of(*layer_.packed), input_shape});
  }

  /// The same for these values, whose zeros a float32 layer counts and may skip.
  template <tensor_of<float> Input>
    requires std::same_as<Precision, full_precision>
  [[nodiscard]] conv_plan plan(const Input& input) const {
    const detail::call_geometry sizes = geometry_of(input);
    const detail::contiguous<float> values{input};
    return detail::plan_of(*layer_.packed, sizes, detail::input_runs::of(values.data(), sizes.in));
  }

 private:
  using handle = detail::layer_handle<Precision>;

  template <class Input, class... Outputs>
  static constexpr bool takes() {
    if constexpr (std::same_as<input_type, output_type>) {
      return detail::check_tensors_of<input_type, Input, Outputs...>();
    } else {
      return detail::check_tensors_of<input_type, Input>() &&
             detail::check_tensors_of<output_type, Outputs...>();
    }
  }

  template <class Weights>
  static tensor<float, 1> zero_bias(const Weights& weights) {
    std::size_t channels = 0;
    if constexpr (tensor_of<Weights, float> || tensor_of<Weights, std::int8_t>)
      channels = detail::shape_of<4>(weights, "the weights (OIHW)")[0];
    return tensor<float, 1>(std::array{channels}, 0.0F);
  }

  template <class Input>
  [[nodiscard]] detail::call_geometry geometry_of(const Input& input) const {
    return {detail::geometry_of(*layer_.packed), detail::shape_of<4>(input, "the input (NCHW)")};
  }

  void run(const detail::call_geometry& sizes, const input_type* input, const output_type* residual,
           output_type* output) const {
    if constexpr (std::same_as<Epilogue, identity>) {
      layer_.run(sizes, {input, residual, output}, {}, threads_);
    } else if constexpr (std::same_as<Epilogue, relu> || std::same_as<Epilogue, clamp>) {
      layer_.run(sizes, {input, residual, output},
                 {.low = epilogue_.low(), .high = epilogue_.high()}, threads_);
    } else {
      const auto rewrite = [this](const detail::output_block& block) {
        for (std::size_t i = 0; i < block.channels.count; ++i) {
          for (float& value : std::span{block.first + i * block.step, block.count}) {
            if constexpr (std::is_invocable_v<const Epilogue&, float, std::size_t>) {
              value = static_cast<float>(epilogue_(value, block.channels.first + i));
            } else {
              value = static_cast<float>(epilogue_(value));
            }
          }
        }
      };
      layer_.run(sizes, {input, residual, output}, {.rewrite = rewrite}, threads_);
    }
  }

  [[no_unique_address]] Epilogue epilogue_;
  [[no_unique_address]] Executor threads_;
  handle layer_;
};

template <detail::array_like Weights, detail::array_like Bias, class... Policies>
conv2d(const Weights&, const Bias&, const conv_options& = {}, Policies...)
    -> conv2d<detail::first_policy<detail::is_conv_kernel, automatic, Policies...>,
              detail::first_policy<detail::is_epilogue, identity, Policies...>,
              detail::first_policy<detail::is_executor, thread_pool, Policies...>,
              detail::first_policy<detail::is_precision, full_precision, Policies...>>;

template <detail::array_like Weights, class... Policies>
conv2d(const Weights&, const conv_options& = {}, Policies...)
    -> conv2d<detail::first_policy<detail::is_conv_kernel, automatic, Policies...>,
              detail::first_policy<detail::is_epilogue, identity, Policies...>,
              detail::first_policy<detail::is_executor, thread_pool, Policies...>,
              detail::first_policy<detail::is_precision, full_precision, Policies...>>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_CONV2D_HPP
