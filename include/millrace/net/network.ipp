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

MILLRACE_INLINE const std::vector<port>& inputs_of(const compiled_network<>& network) noexcept {
  return network.flow().inputs;
}

MILLRACE_INLINE const std::vector<port>& outputs_of(const compiled_network<>& network) noexcept {
  return network.flow().outputs;
}

MILLRACE_ON_USE
MILLRACE_INLINE std::vector<dims> output_shapes_of(const compiled_network<>& network,
                                                   std::vector<port> inputs) {
  const call_plan plan = network.plan(std::move(inputs), false);
  std::vector<dims> shapes;
  shapes.reserve(plan.results.size());
  for (const call_plan::result& result : plan.results) shapes.push_back(result.shape);
  return shapes;
}

MILLRACE_ON_USE
MILLRACE_INLINE network_call::network_call(const compiled_network<>& network,
                                           std::span<const network_input> inputs,
                                           executor_ref threads, bool for_profile)
    : plan_{network.plan_for(inputs, for_profile)}, threads_{threads} {
  workspace_ = scratch_.reserve(plan_->workspace_bytes + inputs.size() * sizeof(void*));
  inputs_ = reinterpret_cast<const void**>(workspace_ + plan_->workspace_bytes);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs_[i] = inputs[i].bytes().data();
}

MILLRACE_INLINE void network_call::run(const std::function<void()>& between_steps) const {
  for (const call_plan::step& step : plan_->steps) {
    if (between_steps) between_steps();
    step.run({inputs_, workspace_}, threads_);
  }
}

MILLRACE_INLINE std::vector<layer_profile> network_call::profile(std::size_t calls) const {
  std::vector<layer_profile> layers;
  for (const call_plan::step& step : plan_->steps) {
    layers.push_back({step.name, step.kind, step.shape, std::nullopt, 0, step.precision});
    if (step.layer) layers.back().plan = step.layer(nullptr);
  }
  const call_memory memory{inputs_, workspace_};
  for (std::size_t round = 0; round < calls; ++round) {
    for (std::size_t i = 0; i < layers.size(); ++i) {
      const call_plan::step& step = plan_->steps[i];
      if (round == 0 && step.layer) layers[i].plan = step.layer(memory.find(step.inputs[0]));
      const auto start = std::chrono::steady_clock::now();
      step.run(memory, threads_);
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

template <class To>
void copy_result(const call_plan::result& result, const call_memory& memory, std::span<To> to) {
  const void* const from = memory.find(result.where);
  if ((result.kind == element_kind::integer) == std::is_integral_v<To>) {
    std::copy_n(static_cast<const To*>(from), to.size(), to.data());
    return;
  }
  for (std::size_t i = 0; i < to.size(); ++i) {
    if constexpr (std::is_integral_v<To>) {
      if (result.kind == element_kind::real)
        fail(errc::mismatch, "an output of reals needs a tensor of float");
      to[i] = truncated(static_cast<const float*>(from)[i]);
    } else {
      const std::int64_t value = static_cast<const std::int64_t*>(from)[i];
      to[i] = static_cast<float>(value);
      if (truncated(to[i]) != value)
        fail(errc::mismatch, "an output holds ", value, ", which needs a tensor of std::int64_t");
    }
  }
}

MILLRACE_INLINE void network_call::copy_output(std::size_t index, std::span<float> to) const {
  copy_result(plan_->results[index], {inputs_, workspace_}, to);
}

MILLRACE_INLINE void network_call::copy_output(std::size_t index,
                                               std::span<std::int64_t> to) const {
  copy_result(plan_->results[index], {inputs_, workspace_}, to);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_NETWORK_IPP
