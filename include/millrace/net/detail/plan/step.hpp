// The plan for one set of input shapes: the steps, and where their tensors are during a call.
#ifndef MILLRACE_NET_DETAIL_PLAN_STEP_HPP
#define MILLRACE_NET_DETAIL_PLAN_STEP_HPP

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "millrace/conv/detail/tasks.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/net/detail/plan/operand.hpp"

namespace millrace::inline v1::detail {

/// The address of a tensor's first element, relative to a region.
struct tensor_location {
  region home = region::workspace;
  std::size_t number = 0;  ///< The input's index, or a buffer's until offsets are assigned.
  std::size_t offset = 0;  ///< In bytes.
  shared_constant known = {};
};

/// The memory of one call.
struct call_memory {
  const void* const* inputs = nullptr;
  std::byte* workspace = nullptr;

  [[nodiscard]] const void* find(const tensor_location& value) const noexcept {
    const void* start = workspace;
    if (value.home == region::input) start = inputs[value.number];
    if (value.home == region::constant) start = value.known->data();
    return static_cast<const std::byte*>(start) + value.offset;
  }
};

/// What a step's kernel is given.
struct step_context {
  call_memory memory;
  std::span<const tensor_location> inputs;
  void* result;
  executor_ref threads;

  template <class T = float>
  [[nodiscard]] const T* input(std::size_t index = 0) const noexcept {
    return static_cast<const T*>(memory.find(inputs[index]));
  }
  template <class T = float>
  [[nodiscard]] T* output() const noexcept {
    return static_cast<T*>(result);
  }

  /// A parallel for: calls `task` on ranges that cover `count` items of `weight` floats each.
  void share(std::size_t count, std::size_t weight, function_ref<void(index_range)> task) const {
    constexpr std::size_t least_weight = 8192;  // Less work ends before a thread could start.
    const std::size_t tasks =
        std::min({count, tasks_wanted(threads), 1 + count * weight / least_weight});
    if (tasks == 1) return task({0, count});
    run_tasks(threads, tasks,
              [&](std::size_t index, std::size_t) { task(even_part(count, tasks, index)); });
  }
};

using step_kernel = std::function<void(const step_context&)>;

/// A layer's plan for the values at `input`, or for an input with no zeros if that is null.
using layer_report = std::function<conv_plan(const void* input)>;

struct call_plan {
  struct step {
    std::string name;
    std::string kind;
    dims shape;
    step_kernel kernel;
    layer_report layer = {};
    precision_kind precision = precision_kind::float32;
    std::vector<tensor_location> inputs = {};
    tensor_location output = {};

    void run(const call_memory& memory, const executor_ref& threads) const {
      kernel({memory, inputs, memory.workspace + output.offset, threads});
    }
  };

  struct result {
    element_kind kind;
    dims shape;
    tensor_location where;
  };

  std::vector<port> inputs = {};  ///< The caller's types, which may differ from the graph's.
  std::vector<step> steps = {};
  std::vector<result> results = {};
  std::size_t workspace_bytes = 0;
  bool for_profile = false;  ///< No layers are chained, so that each has its own time and zeros.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_PLAN_STEP_HPP
