// Runs a layer's tasks so that each thread stays with the same part of the data.
#ifndef MILLRACE_CONV_DETAIL_TASKS_HPP
#define MILLRACE_CONV_DETAIL_TASKS_HPP

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <new>

#include "millrace/conv/detail/tiling.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/detail/model_scratch.hpp"
#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// Adjacent lines are fetched in pairs, so what threads write is kept two lines apart.
inline constexpr std::size_t thread_spacing = 2 * cache_line;

/// More tasks even out the threads' loads, and each costs its set-up.
inline std::size_t tasks_wanted(const executor_ref& threads, std::size_t each = 4) noexcept {
  return threads.concurrency() == 1 ? 1 : each * threads.concurrency();
}

/// Calls `run(task, worker)` for each task. A worker first runs its own range of tasks, whose
/// inputs its cache may still hold from the last layer, and then steals from other workers.
inline void run_tasks(const executor_ref& threads, std::size_t tasks,
                      function_ref<void(std::size_t, std::size_t)> run) {
  struct own_tasks {
    std::atomic<std::size_t> next;
    std::size_t end;
    std::array<std::byte, thread_spacing - 2 * sizeof(std::size_t)> spacing = {};
  };
  const std::size_t workers = worker_count(threads, tasks);
  thread_scratch<own_tasks> memory;
  auto* lists = memory.reserve<own_tasks>(workers);
  for (std::size_t worker = 0; worker < workers; ++worker) {
    const index_range part = even_part(tasks, workers, worker);
    new (&lists[worker]) own_tasks{part.first, part.end()};
  }
  for_each_index(threads, workers, [&](std::size_t /*turn*/, std::size_t worker) {
    for (std::size_t i = 0; i < workers; ++i) {
      own_tasks& list = lists[(worker + i) % workers];
      if (list.next >= list.end) continue;  // A load is cheaper than an atomic increment.
      for (std::size_t task = list.next++; task < list.end; task = list.next++) run(task, worker);
    }
  });
}

/// Calls `run(task, scratch)` for each task. All scratch belongs to the calling thread, so which
/// worker takes which task cannot cause an allocation.
inline void run_with_scratch(const executor_ref& threads, std::size_t tasks,
                             std::size_t scratch_floats,
                             function_ref<void(std::size_t, float*)> run) {
  const std::size_t each = round_up(scratch_floats, thread_spacing / sizeof(float));
  model_scratch<struct kernel_memory> memory;
  auto* scratch = memory.reserve<float>(worker_count(threads, tasks) * each);
  run_tasks(threads, tasks,
            [&](std::size_t task, std::size_t worker) { run(task, scratch + worker * each); });
}

/// Like `run_with_scratch`, but calls `run(part, scratch)` on ranges that cover `count` items.
inline void run_in_parts(const executor_ref& threads, std::size_t count, std::size_t scratch_floats,
                         function_ref<void(index_range, float*)> run) {
  const std::size_t tasks = std::min(count, tasks_wanted(threads));
  run_with_scratch(threads, tasks, scratch_floats, [&](std::size_t task, float* scratch) {
    run(even_part(count, tasks, task), scratch);
  });
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_TASKS_HPP
