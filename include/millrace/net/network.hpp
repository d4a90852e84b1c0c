// A whole network, ready to run.
#ifndef MILLRACE_NET_NETWORK_HPP
#define MILLRACE_NET_NETWORK_HPP

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/conv/detail/operands.hpp"
#include "millrace/conv/policies.hpp"
#include "millrace/core/policy.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/net/detail/call.hpp"
#include "millrace/net/graph.hpp"
#include "millrace/net/options.hpp"
#include "millrace/net/profile.hpp"

namespace millrace::inline v1 {

/// Runs a graph, with constants and batch norms folded, residuals and activations fused, and a
/// kernel chosen for each layer. Copies share the weights. Calls are safe from many threads, and
/// allocate nothing once the thread has made one with the same shape.
template <conv_kernel Kernel = automatic, executor Executor = thread_pool>
class network {
 public:
  using kernel_type = Kernel;
  using executor_type = Executor;

  /// `policies` are a Kernel and an Executor, each optional, in any order.
  template <class... Policies>
  explicit network(graph description, const network_options& options = {},
                   const Policies&... policies)
      : threads_{detail::policy_among<Executor>(policies...)},
        compiled_{detail::compile_network(
            std::move(description),
            detail::compile_settings{detail::forced_kernel<Kernel>(), threads_.concurrency(),
                                     options.max_tensor_bytes})} {
    static_assert(detail::policies_fit<Policies...>::template among<Kernel, Executor>,
                  "millrace::network: after the options come at most one kernel (automatic, sparse "
                  "or dense) and one executor");
  }

  // No move operations: a moved-from network stays usable.
  network(const network&) = default;
  network& operator=(const network&) = default;
  ~network() = default;

  /// With `varying` for the dimensions that each call may choose.
  [[nodiscard]] const std::vector<std::size_t>& input_shape() const noexcept {
    return detail::input_shape_of(*compiled_);
  }
  [[nodiscard]] const std::vector<std::string>& output_names() const noexcept {
    return detail::output_names_of(*compiled_);
  }

  /// For a network with one output.
  template <detail::array_like Input>
  [[nodiscard]] dynamic_tensor<float> operator()(const Input& input) const {
    dynamic_tensor<float> output;
    (*this)(input, output);
    return output;
  }

  /// Takes a tensor for each output. Containers are resized to fit; views must fit already.
  template <detail::array_like Input, detail::array_like First, detail::array_like... Rest>
  void operator()(const Input& input, First&& first, Rest&&... rest) const {
    if (output_names().size() != 1 + sizeof...(Rest)) {
      detail::fail(errc::mismatch, "the network has ", output_names().size(), " outputs, not ",
                   1 + sizeof...(Rest));
    }
    if constexpr (detail::check_float_tensors<Input, First, Rest...>()) {
      const detail::contiguous<float> values{input};
      const detail::network_call call = call_on(values, input.shape());
      call.run();
      const std::span from{values.data(), input.size()};
      std::size_t index = 0;
      deliver(call, index++, from, first);
      (deliver(call, index++, from, rest), ...);
    }
  }

  /// For a number of outputs that is known only at run time.
  template <detail::array_like Input>
  void operator()(const Input& input, std::vector<dynamic_tensor<float>>& outputs) const {
    if constexpr (detail::check_float_tensors<Input>()) {
      const detail::contiguous<float> values{input};
      const detail::network_call call = call_on(values, input.shape());
      call.run();
      outputs.resize(output_names().size());
      for (std::size_t index = 0; index < outputs.size(); ++index) {
        deliver(call, index, {values.data(), input.size()}, outputs[index]);
      }
    }
  }

  /// Makes `calls` calls, and gives each step's best time.
  template <detail::array_like Input>
  [[nodiscard]] std::vector<layer_profile> profile(const Input& input,
                                                   std::size_t calls = 3) const {
    std::vector<layer_profile> layers;
    if constexpr (detail::check_float_tensors<Input>()) {
      layers = call_on(detail::contiguous<float>{input}, input.shape()).profile(calls);
    }
    return layers;
  }

 private:
  template <class Shape>
  [[nodiscard]] detail::network_call call_on(const detail::contiguous<float>& input,
                                             const Shape& shape) const {
    const xt::svector<std::size_t, 8> extents(shape.begin(), shape.end());
    return {*compiled_, input.data(), {extents.data(), extents.size()}, threads_};
  }

  template <class Output>
  static void deliver(const detail::network_call& call, std::size_t index,
                      std::span<const float> input, Output& output) {
    const std::span<float> to = detail::claim_output(output, call.output_shape(index), input);
    std::copy_n(call.output(index), to.size(), to.data());
  }

  [[no_unique_address]] Executor threads_;
  std::shared_ptr<const detail::compiled_network<>> compiled_;
};

template <class... Policies>
network(graph, const network_options& = {}, Policies...)
    -> network<detail::first_policy<detail::is_conv_kernel, automatic, Policies...>,
               detail::first_policy<detail::is_executor, thread_pool, Policies...>>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_NETWORK_HPP
