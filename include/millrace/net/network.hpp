// A whole network, ready to run.
#ifndef MILLRACE_NET_NETWORK_HPP
#define MILLRACE_NET_NETWORK_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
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

/// A float tensor for a real output, and an int64 tensor for any other.
using network_output = std::variant<dynamic_tensor<float>, dynamic_tensor<std::int64_t>>;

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
            std::move(description), detail::compile_settings{detail::forced_kernel<Kernel>(),
                                                             threads_.concurrency(), options})} {
    static_assert(detail::policies_fit<Policies...>::template among<Kernel, Executor>,
                  "millrace::network: after the options come at most one kernel (automatic, sparse "
                  "or dense) and one executor");
    for (const port& output : outputs()) output_names_.push_back(output.name);
  }

  // No move operations: a moved-from network stays usable.
  network(const network&) = default;
  network& operator=(const network&) = default;
  ~network() = default;

  [[nodiscard]] const std::vector<port>& inputs() const noexcept {
    return detail::inputs_of(*compiled_);
  }
  [[nodiscard]] const std::vector<port>& outputs() const noexcept {
    return detail::outputs_of(*compiled_);
  }

  /// The first input's shape, with `varying` for dynamic dimensions.
  [[nodiscard]] const std::vector<std::size_t>& input_shape() const {
    if (inputs().empty()) detail::fail(errc::mismatch, "the network has no input");
    return inputs()[0].shape;
  }
  [[nodiscard]] const std::vector<std::string>& output_names() const noexcept {
    return output_names_;
  }

  /// For a network with one input and one output.
  template <detail::array_like Input>
  [[nodiscard]] dynamic_tensor<float> operator()(const Input& input) const {
    dynamic_tensor<float> output;
    (*this)(input, output);
    return output;
  }

  /// For a network with one input. The outputs are as for `run`.
  template <detail::array_like Input, detail::array_like First, detail::array_like... Rest>
  void operator()(const Input& input, First&& first, Rest&&... rest) const {
    if constexpr (detail::check_network_input<Input>()) run({input}, first, rest...);
  }

  /// Takes the inputs in order, as in `run({image, mask}, scores, boxes)`, and a tensor of `float`
  /// or `std::int64_t` for each output. Containers are resized to fit; views must fit already.
  template <detail::array_like... Outputs>
  void run(network_inputs given, Outputs&&... results) const {
    if (outputs().size() != sizeof...(Outputs)) {
      detail::fail(errc::mismatch, "the network has ", outputs().size(), " outputs, not ",
                   sizeof...(Outputs));
    }
    if constexpr (detail::check_network_tensors<Outputs...>()) {
      const detail::network_call call{*compiled_, given.all, threads_};
      call.run();
      std::size_t index = 0;
      (deliver(call, index++, given, results), ...);
    }
  }

  /// For a number of outputs that is known only at run time.
  void run(network_inputs given, std::vector<dynamic_tensor<float>>& results) const {
    const detail::network_call call{*compiled_, given.all, threads_};
    call.run();
    results.resize(outputs().size());
    for (std::size_t index = 0; index < results.size(); ++index)
      deliver(call, index, given, results[index]);
  }

  /// For outputs of any kind. `between_steps` is called on this thread, and may throw to cancel the
  /// call.
  void run(network_inputs given, std::vector<network_output>& results,
           const std::function<void()>& between_steps = {}) const {
    const detail::network_call call{*compiled_, given.all, threads_};
    call.run(between_steps);
    results.resize(outputs().size());
    for (std::size_t index = 0; index < results.size(); ++index) {
      network_output& result = results[index];
      if (outputs()[index].kind == element_kind::real) {
        deliver(call, index, given,
                result.index() == 0 ? std::get<0>(result) : result.emplace<0>());
      } else {
        deliver(call, index, given,
                result.index() == 1 ? std::get<1>(result) : result.emplace<1>());
      }
    }
  }

  /// Runs the network `calls` times, and returns each step's best time.
  [[nodiscard]] std::vector<layer_profile> profile(network_inputs given,
                                                   std::size_t calls = 3) const {
    return detail::network_call{*compiled_, given.all, threads_, true}.profile(calls);
  }

  template <detail::array_like Input>
    requires(!std::is_convertible_v<const Input&, network_inputs>)
  [[nodiscard]] std::vector<layer_profile> profile(const Input& input,
                                                   std::size_t calls = 3) const {
    std::vector<layer_profile> layers;
    if constexpr (detail::check_network_input<Input>())
      layers = profile(network_inputs{input}, calls);
    return layers;
  }

 private:
  template <class Output>
  static void deliver(const detail::network_call& call, std::size_t index, network_inputs given,
                      Output& output) {
    for (const network_input& input : given.all) detail::require_apart(output, input.bytes());
    call.copy_output(index, detail::claim_output(output, call.output_shape(index)));
  }

  [[no_unique_address]] Executor threads_;
  std::shared_ptr<const detail::compiled_network<>> compiled_;
  std::vector<std::string> output_names_;
};

template <class... Policies>
network(graph, const network_options& = {}, Policies...)
    -> network<detail::first_policy<detail::is_conv_kernel, automatic, Policies...>,
               detail::first_policy<detail::is_executor, thread_pool, Policies...>>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_NETWORK_HPP
