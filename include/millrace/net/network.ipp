// The definitions behind network.hpp.
#ifndef MILLRACE_NET_NETWORK_IPP
#define MILLRACE_NET_NETWORK_IPP

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/net/detail/call.hpp"
#include "millrace/net/detail/compiled_network.hpp"

namespace millrace::inline v1::detail {

MILLRACE_ON_USE
MILLRACE_INLINE std::shared_ptr<const compiled_network<>> compile_network(
    graph description, const compile_settings& settings) {
  return std::make_shared<const compiled_network<>>(std::move(description), settings);
}

MILLRACE_INLINE const std::vector<std::size_t>& input_shape_of(
    const compiled_network<>& network) noexcept {
  return network.flow().input_shape;
}

MILLRACE_INLINE const std::vector<std::string>& output_names_of(
    const compiled_network<>& network) noexcept {
  return network.flow().output_names;
}

MILLRACE_ON_USE
MILLRACE_INLINE network_call::network_call(const compiled_network<>& network, const float* input,
                                           std::span<const std::size_t> shape, executor_ref threads)
    : plan_{network.plan_for(shape)}, input_{input}, threads_{threads} {
  workspace_ = scratch_.reserve(plan_->workspace_bytes);
}

MILLRACE_INLINE void network_call::run() const {
  for (const call_plan::step& step : plan_->steps) step.run({input_, workspace_}, threads_);
}

MILLRACE_INLINE std::vector<layer_profile> network_call::profile(std::size_t calls) const {
  std::vector<layer_profile> layers;
  for (const call_plan::step& step : plan_->steps) {
    layers.push_back({step.name, step.kind, step.bound.shape, step.bound.plan});
  }
  for (std::size_t round = 0; round < calls; ++round) {
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const auto start = std::chrono::steady_clock::now();
      plan_->steps[i].run({input_, workspace_}, threads_);
      const double seconds =
          std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
      if (round == 0 || seconds < layers[i].seconds) layers[i].seconds = seconds;
    }
  }
  return layers;
}

MILLRACE_INLINE const std::vector<std::size_t>& network_call::output_shape(
    std::size_t index) const noexcept {
  return plan_->results[index].shape;
}

MILLRACE_INLINE const float* network_call::output(std::size_t index) const noexcept {
  return static_cast<const float*>(
      call_memory{input_, workspace_}.find(plan_->results[index].where));
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_NETWORK_IPP
