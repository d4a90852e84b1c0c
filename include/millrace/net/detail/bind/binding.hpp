// An operation bound to the shapes of its inputs: its output shape, and a step that computes it.
#ifndef MILLRACE_NET_DETAIL_BIND_BINDING_HPP
#define MILLRACE_NET_DETAIL_BIND_BINDING_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/conv/detail/tasks.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/net/detail/constant.hpp"

namespace millrace::inline v1::detail {

/// What is known of a value once the input's shape is. Integers are always `known`.
struct operand {
  dims shape;
  shared_constant known = nullptr;

  [[nodiscard]] bool integer() const noexcept { return known && known->integer; }
  [[nodiscard]] std::size_t element_bytes() const noexcept {
    return integer() ? sizeof(std::int64_t) : sizeof(float);
  }

  [[nodiscard]] const std::vector<std::int64_t>& integers(std::string_view what) const {
    if (!integer()) fail(errc::corrupt, what, " must be integers");
    return known->integers;
  }

  void require_floats() const {
    if (integer()) fail(errc::unsupported, "it is given integers, and takes only float32");
  }

  /// The product of the dimensions from `first` up to `end`.
  [[nodiscard]] std::size_t count(std::size_t first = 0, std::size_t end = SIZE_MAX) const {
    return element_count(std::span{shape}.first(std::min(end, shape.size())).subspan(first));
  }
};

using operands = std::span<const operand>;

/// Where a value lies during a call.
struct place {
  enum class region { constant, input, workspace } where = region::workspace;
  const void* address = nullptr;  ///< Of a constant.
  std::size_t offset = 0;         ///< In the workspace, in bytes.
};

/// The memory of one call.
struct call_memory {
  const float* input = nullptr;
  std::byte* workspace = nullptr;

  [[nodiscard]] const void* find(const place& value) const noexcept {
    if (value.where == place::region::workspace) return workspace + value.offset;
    return value.where == place::region::input ? input : value.address;
  }
};

struct step_context {
  call_memory memory;
  std::span<const place> inputs;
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

  /// Calls `task` on ranges that cover `count` things, each of which touches `weight` floats.
  void share(std::size_t count, std::size_t weight, function_ref<void(index_range)> task) const {
    constexpr std::size_t least_weight = 8192;  // Less is done before another thread could start.
    const std::size_t tasks =
        std::min({count, tasks_wanted(threads), 1 + count * weight / least_weight});
    run_tasks(threads, tasks,
              [&](std::size_t index, std::size_t) { task(even_part(count, tasks, index)); });
  }
};

struct binding {
  dims shape;
  /// Never called for an empty output. If it is unset, the output is input 0 under another shape.
  std::function<void(const step_context&)> run = {};
  bool integer = false;
  bool reads_inputs = true;
  std::optional<std::size_t> may_overwrite = {};  ///< An input that can be the output as well.
  std::optional<conv_plan> plan = {};
};

/// An axis that counts from the end if it is negative. `limit` is the first that is too large.
inline std::size_t axis_among(std::int64_t axis, std::size_t rank, std::size_t limit) {
  const std::size_t index = static_cast<std::size_t>(axis) + (axis < 0 ? rank : 0);
  if (index >= limit) fail(errc::mismatch, "there is no axis ", axis, " among ", rank);
  return index;
}

inline std::size_t axis_among(std::int64_t axis, std::size_t rank) {
  return axis_among(axis, rank, rank);
}

/// For each of `rank` axes, whether it is listed.
inline std::vector<bool> listed_axes(const operand& axes, std::size_t rank) {
  std::vector<bool> listed(rank);
  for (const std::int64_t axis : axes.integers("the axes")) {
    if (listed[axis_among(axis, rank)]) fail(errc::corrupt, "axis ", axis, " is listed twice");
    listed[axis_among(axis, rank)] = true;
  }
  return listed;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_BIND_BINDING_HPP
