// Declares `compiled_network` and its calls, so that callers need not include passes or kernels.
#ifndef MILLRACE_NET_DETAIL_CALL_HPP
#define MILLRACE_NET_DETAIL_CALL_HPP

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/conv/plan.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/model_scratch.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/net/graph.hpp"
#include "millrace/net/network_input.hpp"
#include "millrace/net/options.hpp"
#include "millrace/net/profile.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class compiled_network;
struct call_plan;

struct compile_settings {
  std::optional<kernel_kind> forced;
  std::size_t threads;
  network_options limits;
};

MILLRACE_ON_USE
std::shared_ptr<const compiled_network<>> compile_network(graph description,
                                                          const compile_settings& settings);

const std::vector<port>& inputs_of(const compiled_network<>& network) noexcept;
const std::vector<port>& outputs_of(const compiled_network<>& network) noexcept;

/// Plans a call on inputs of these kinds and shapes, and runs nothing.
MILLRACE_ON_USE
std::vector<std::vector<std::size_t>> output_shapes_of(const compiled_network<>& network,
                                                       std::vector<port> inputs);

/// The plan and the memory of one call. `inputs` must outlive it.
class network_call {
 public:
  MILLRACE_ON_USE
  network_call(const compiled_network<>& network, std::span<const network_input> inputs,
               executor_ref threads, bool for_profile = false);

  void run(const std::function<void()>& between_steps = {}) const;

  /// Runs the network `calls` times, and returns each step's best time.
  [[nodiscard]] std::vector<layer_profile> profile(std::size_t calls) const;

  [[nodiscard]] const std::vector<std::size_t>& output_shape(std::size_t index) const noexcept;

  /// Call after `run`. Throws if a value is not exact in the destination's type.
  void copy_output(std::size_t index, std::span<float> to) const;
  void copy_output(std::size_t index, std::span<std::int64_t> to) const;

 private:
  std::shared_ptr<const call_plan> plan_;  // First, since finding it may free the idle scratch.
  model_scratch<call_plan> scratch_;
  const void** inputs_ = nullptr;
  std::byte* workspace_ = nullptr;
  executor_ref threads_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_CALL_HPP
