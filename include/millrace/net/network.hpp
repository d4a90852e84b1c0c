// A whole network, ready to run.
#ifndef MILLRACE_NET_NETWORK_HPP
#define MILLRACE_NET_NETWORK_HPP

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/conv/operands.hpp"
#include "millrace/conv/policies.hpp"
#include "millrace/core/policy.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/net/compiled_network.hpp"
#include "millrace/net/graph.hpp"

namespace millrace::inline v1 {

struct network_options {
  /// A graph or an input that needs a larger tensor is refused before the memory is taken.
  std::size_t max_tensor_bytes = std::size_t{1} << 32U;
};

/// One step of a call: a node, with those that were fused into it.
struct layer_profile {
  std::string name;
  std::string operation;  ///< Such as "Conv+Add+Relu".
  std::vector<std::size_t> output_shape;
  std::optional<conv_plan> plan;  ///< For a convolution or a fully connected layer.
  double seconds = 0;
};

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
        compiled_{std::make_shared<const detail::compiled_network>(
            std::move(description),
            detail::compile_settings{detail::forced_kernel<Kernel>(), threads_.concurrency(),
                                     options.max_tensor_bytes})} {
    static_assert(detail::policies_fit<Policies...>::template among<Kernel, Executor>,
                  "millrace::network: after the options come at most one kernel (automatic, sparse "
                  "or dense) and one executor");
  }

  // Moving copies, so that a network is never empty.
  network(const network&) = default;
  network& operator=(const network&) = default;
  ~network() = default;

  /// With `varying` for the dimensions that each call may choose.
  [[nodiscard]] const std::vector<std::size_t>& input_shape() const noexcept {
    return compiled_->flow().input_shape;
  }
  [[nodiscard]] const std::vector<std::string>& output_names() const noexcept {
    return compiled_->flow().output_names;
  }

  /// For a network with one output.
  template <tensor_of<float> Input>
  [[nodiscard]] dynamic_tensor<float> operator()(const Input& input) const {
    dynamic_tensor<float> output;
    (*this)(input, output);
    return output;
  }

  /// Takes a tensor for each output. Containers are resized to fit; views must fit already.
  template <tensor_of<float> Input, tensor_of<float> First, tensor_of<float>... Rest>
  void operator()(const Input& input, First&& first, Rest&&... rest) const {
    if (output_names().size() != 1 + sizeof...(Rest)) {
      detail::fail(errc::mismatch, "the network has ", output_names().size(), " outputs, not ",
                   1 + sizeof...(Rest));
    }
    const call current{*this, input};
    current.run();
    std::size_t index = 0;
    current.deliver(index++, first);
    (current.deliver(index++, rest), ...);
  }

  /// For a number of outputs that is known only at run time.
  template <tensor_of<float> Input>
  void operator()(const Input& input, std::vector<dynamic_tensor<float>>& outputs) const {
    const call current{*this, input};
    current.run();
    outputs.resize(output_names().size());
    for (std::size_t index = 0; index < outputs.size(); ++index)
      current.deliver(index, outputs[index]);
  }

  /// Makes `calls` calls, and gives each step's best time.
  template <tensor_of<float> Input>
  [[nodiscard]] std::vector<layer_profile> profile(const Input& input,
                                                   std::size_t calls = 3) const {
    const call current{*this, input};
    std::vector<layer_profile> layers;
    for (const auto& step : current.plan->steps)
      layers.push_back({step.name, step.kind, step.bound.shape, step.bound.plan});
    for (std::size_t round = 0; round < calls; ++round) {
      for (std::size_t i = 0; i < layers.size(); ++i) {
        const auto start = std::chrono::steady_clock::now();
        current.plan->steps[i].run(current.memory, threads_);
        const double seconds =
            std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
        if (round == 0 || seconds < layers[i].seconds) layers[i].seconds = seconds;
      }
    }
    return layers;
  }

 private:
  /// The plan and the memory of one call.
  struct call {
    template <class Input>
    call(const network& owner, const Input& input)
        : threads{owner.threads_}, values{input}, count{input.size()} {
      const xt::svector<std::size_t, 8> shape(input.shape().begin(), input.shape().end());
      plan = owner.compiled_->plan_for({shape.data(), shape.size()});
      memory = {values.data(), scratch.reserve(plan->workspace_bytes)};
    }

    void run() const {
      for (const auto& step : plan->steps) step.run(memory, threads);
    }

    template <class Output>
    void deliver(std::size_t index, Output& output) const {
      const auto& [shape, where] = plan->results[index];
      const std::span<float> to = detail::claim_output(output, shape, {values.data(), count});
      std::copy_n(static_cast<const float*>(memory.find(where)), to.size(), to.data());
    }

    const Executor& threads;
    detail::contiguous<float> values;
    std::size_t count;
    std::shared_ptr<const detail::call_plan> plan;
    detail::thread_scratch<detail::call_plan> scratch;
    detail::call_memory memory;
  };

  [[no_unique_address]] Executor threads_;
  std::shared_ptr<const detail::compiled_network> compiled_;
};

template <class... Policies>
network(graph, const network_options& = {}, Policies...)
    -> network<detail::first_policy<detail::is_conv_kernel, automatic, Policies...>,
               detail::first_policy<detail::is_executor, thread_pool, Policies...>>;

}

#endif  // MILLRACE_NET_NETWORK_HPP
