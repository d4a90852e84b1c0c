// A convolution layer that is faster the more of its weights are zero.
#ifndef MILLRACE_CONV_CONV2D_HPP
#define MILLRACE_CONV_CONV2D_HPP

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include "millrace/conv/detail/layer.hpp"
#include "millrace/conv/detail/operands.hpp"
#include "millrace/conv/options.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/conv/policies.hpp"
#include "millrace/core/policy.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/core/thread_pool.hpp"

namespace millrace::inline v1 {

/// float32 convolution from NCHW to NCHW with OIHW weights: epilogue(input * weights + bias +
/// residual). It keeps its own packed copy of the weights, which its copies share. Calls are safe
/// from many threads, on inputs of any size, and allocate nothing once a thread has made one.
///
///     conv2d stem{weights, bias, {.stride = 2, .padding = 3}, relu{}};
template <conv_kernel Kernel = automatic, epilogue Epilogue = identity,
          executor Executor = thread_pool>
class conv2d {
 public:
  using kernel_type = Kernel;
  using epilogue_type = Epilogue;
  using executor_type = Executor;

  /// `policies` are a Kernel, an Epilogue and an Executor, each optional, in any order.
  template <detail::array_like Weights, detail::array_like Bias, class... Policies>
  conv2d(const Weights& weights, const Bias& bias, const conv_options& options = {},
         const Policies&... policies)
      : epilogue_{detail::policy_among<Epilogue>(policies...)},
        threads_{detail::policy_among<Executor>(policies...)} {
    static_assert(detail::policies_fit<Policies...>::template among<Kernel, Epilogue, Executor>,
                  "millrace::conv2d: after the options come at most one kernel (automatic, sparse "
                  "or dense), one epilogue (a function from float to float) and one executor");

    if constexpr (detail::check_float_tensors<Weights, Bias>()) {
      const detail::shape4 shape = detail::shape_of<4>(weights, "the weights (OIHW)");
      const detail::layer_geometry geometry{shape, options};
      detail::require_shape(bias, std::array{shape[0]}, "the bias");
      layer_ = detail::pack_layer(geometry, detail::contiguous<float>{weights}.data(),
                                  std::span{detail::contiguous<float>{bias}.data(), shape[0]},
                                  detail::forced_kernel<Kernel>(), threads_.concurrency());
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
  [[nodiscard]] tensor<float, 4> operator()(const Input& input) const {
    tensor<float, 4> output;
    (*this)(input, output);
    return output;
  }

  /// A container is resized to fit. A view or adaptor must have the right shape and no gaps.
  /// `output` may not overlap `input`.
  template <detail::array_like Input, detail::array_like Output>
  void operator()(const Input& input, Output&& output) const {
    if constexpr (detail::check_float_tensors<Input, Output>()) {
      const detail::call_geometry sizes = geometry_of(input);
      const detail::contiguous<float> from{input};
      detail::require_apart(output, std::as_bytes(std::span{from.data(), input.size()}));
      const auto to = detail::claim_output(output, sizes.out.shape());
      run(sizes, {.input = from.data(), .output = to.data()});
    }
  }

  /// `residual` has the output's shape. It may be `output` itself, but not overlap it otherwise.
  template <detail::array_like Input, detail::array_like Residual, detail::array_like Output>
  void operator()(const Input& input, const Residual& residual, Output&& output) const {
    if constexpr (detail::check_float_tensors<Input, Residual, Output>()) {
      const detail::call_geometry sizes = geometry_of(input);
      detail::require_shape(residual, sizes.out.shape(), "the residual");
      const detail::contiguous<float> from{input};
      const detail::contiguous<float> added{residual};
      const float* before = detail::row_major_data(output);
      const bool in_place = before == added.data() && output.size() == residual.size();
      if (before != nullptr && !in_place &&
          detail::overlap(std::as_bytes(std::span{before, output.size()}),
                          std::as_bytes(std::span{added.data(), residual.size()}))) {
        detail::fail(errc::invalid_argument, "the output overlaps a part of the residual");
      }
      detail::require_apart(output, std::as_bytes(std::span{from.data(), input.size()}));
      const auto to = detail::claim_output(output, sizes.out.shape());
      run(sizes, {.input = from.data(), .residual = added.data(), .output = to.data()});
    }
  }

  /// The kernel, output shape and memory for an NCHW input of this shape.
  [[nodiscard]] conv_plan plan(const std::array<std::size_t, 4>& input_shape) const {
    return detail::plan_of(*layer_, {detail::geometry_of(*layer_), input_shape});
  }

 private:
  template <class Weights>
  static tensor<float, 1> zero_bias(const Weights& weights) {
    std::size_t channels = 0;
    if constexpr (tensor_of<Weights, float>)
      channels = detail::shape_of<4>(weights, "the weights (OIHW)")[0];
    return tensor<float, 1>(std::array{channels}, 0.0F);
  }

  template <class Input>
  [[nodiscard]] detail::call_geometry geometry_of(const Input& input) const {
    return {detail::geometry_of(*layer_), detail::shape_of<4>(input, "the input (NCHW)")};
  }

  void run(const detail::call_geometry& sizes, const detail::conv_buffers& buffers) const {
    if constexpr (std::same_as<Epilogue, identity>) {
      detail::run_layer(*layer_, sizes, buffers, {}, threads_);
    } else if constexpr (std::same_as<Epilogue, relu> || std::same_as<Epilogue, clamp>) {
      detail::run_layer(*layer_, sizes, buffers, {.low = epilogue_.low(), .high = epilogue_.high()},
                        threads_);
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
      detail::run_layer(*layer_, sizes, buffers, {.rewrite = rewrite}, threads_);
    }
  }

  [[no_unique_address]] Epilogue epilogue_;
  [[no_unique_address]] Executor threads_;
  std::shared_ptr<const detail::packed_layer<>> layer_;
};

template <detail::array_like Weights, detail::array_like Bias, class... Policies>
conv2d(const Weights&, const Bias&, const conv_options& = {}, Policies...)
    -> conv2d<detail::first_policy<detail::is_conv_kernel, automatic, Policies...>,
              detail::first_policy<detail::is_epilogue, identity, Policies...>,
              detail::first_policy<detail::is_executor, thread_pool, Policies...>>;

template <detail::array_like Weights, class... Policies>
conv2d(const Weights&, const conv_options& = {}, Policies...)
    -> conv2d<detail::first_policy<detail::is_conv_kernel, automatic, Policies...>,
              detail::first_policy<detail::is_epilogue, identity, Policies...>,
              detail::first_policy<detail::is_executor, thread_pool, Policies...>>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_CONV2D_HPP
