// Sharing a loop among the threads of any executor.
#ifndef MILLRACE_CORE_DETAIL_PARALLEL_HPP
#define MILLRACE_CORE_DETAIL_PARALLEL_HPP

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/executor.hpp"

namespace millrace::inline v1::detail {

/// Deals out indices in order to any number of threads, and stops dealing at the first failure.
/// The failure kept is that of the lowest index, so it does not depend on timing.
class work_queue {
 public:
  explicit work_queue(std::size_t count) noexcept : count_{count}, failed_index_{count} {}

  template <class Task>
  void drain(const Task& task) noexcept {
    for (std::size_t index = take(); index < count_; index = take()) {
      try {
        task(index);
      } catch (...) {
        next_.store(count_, std::memory_order_relaxed);
        const std::scoped_lock lock{failure_mutex_};
        if (index < failed_index_) {
          failed_index_ = index;
          failure_ = std::current_exception();
        }
      }
    }
  }

  [[nodiscard]] bool has_work() const noexcept {
    return next_.load(std::memory_order_relaxed) < count_;
  }

  /// Call after every `drain` has returned.
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::size_t take() noexcept { return next_.fetch_add(1, std::memory_order_relaxed); }

  std::size_t count_;
  std::atomic<std::size_t> next_{0};
  std::mutex failure_mutex_;
  std::size_t failed_index_;
  std::exception_ptr failure_;
};

/// The number of distinct `worker` values that `for_each_index` passes for `count` indices.
template <executor Executor>
std::size_t worker_count(const Executor& threads, std::size_t count) {
  return std::max<std::size_t>(1, std::min<std::size_t>(threads.concurrency(), count));
}

/// Calls `task(index, worker)` for each index below `count`, balancing the load. Calls with the
/// same `worker` never overlap, so it can select scratch memory. A task's exception reaches the
/// caller without passing through the executor, which OpenMP for one would not allow.
template <executor Executor, class Task>
void for_each_index(const Executor& threads, std::size_t count, const Task& task) {
  const std::size_t workers = worker_count(threads, count);
  if (workers == 1) {
    for (std::size_t index = 0; index < count; ++index) task(index, std::size_t{0});
    return;
  }
  work_queue queue{count};
  const auto work = [&](std::size_t worker) {
    queue.drain([&](std::size_t index) { task(index, worker); });
  };
  threads.parallel_for(workers, function_ref<void(std::size_t)>{work});
  queue.rethrow_failure();
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_PARALLEL_HPP
