// A `compiled_network` and its calls, for those who need not see the passes or kernels.
#ifndef MILLRACE_NET_DETAIL_CALL_HPP
#define MILLRACE_NET_DETAIL_CALL_HPP

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/conv/plan.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/net/graph.hpp"
#include "millrace/net/profile.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class compiled_network;
struct call_plan;

struct compile_settings {
  std::optional<kernel_kind> forced;
  std::size_t threads;
  std::size_t max_tensor_bytes;
};

MILLRACE_ON_USE
std::shared_ptr<const compiled_network<>> compile_network(graph description,
                                                          const compile_settings& settings);

const std::vector<std::size_t>& input_shape_of(const compiled_network<>& network) noexcept;
const std::vector<std::string>& output_names_of(const compiled_network<>& network) noexcept;

/// The plan and the memory of one call. `input` must outlive it.
class network_call {
 public:
  MILLRACE_ON_USE
  network_call(const compiled_network<>& network, const float* input,
               std::span<const std::size_t> shape, executor_ref threads);

  void run() const;

  /// Makes `calls` calls, and gives each step's best time.
  [[nodiscard]] std::vector<layer_profile> profile(std::size_t calls) const;

  [[nodiscard]] const std::vector<std::size_t>& output_shape(std::size_t index) const noexcept;

  /// Valid after `run`, while the call lives.
  [[nodiscard]] const float* output(std::size_t index) const noexcept;

 private:
  thread_scratch<call_plan> scratch_;
  std::shared_ptr<const call_plan> plan_;
  const float* input_;
  std::byte* workspace_ = nullptr;
  executor_ref threads_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_CALL_HPP
