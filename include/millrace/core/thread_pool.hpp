// The default executor.
#ifndef MILLRACE_CORE_THREAD_POOL_HPP
#define MILLRACE_CORE_THREAD_POOL_HPP

#include <concepts>
#include <cstddef>
#include <memory>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/executor.hpp"

namespace millrace::inline v1 {

namespace detail {

class shared_team;

}  // namespace detail

/// A handle on a pool of threads, which start at first use and sleep when idle. Copies share the
/// pool. Safe from many threads, inside its own tasks, and in a forked child.
class thread_pool {
 public:
  /// The pool that all default handles share, with `available_cores()` threads.
  thread_pool() : thread_pool{0} {}

  /// A pool of its own. The calling thread counts as one of `threads`; 0 means the default pool.
  explicit thread_pool(std::size_t threads);

  // No move operations: a moved-from pool stays usable.
  thread_pool(const thread_pool&) = default;
  thread_pool& operator=(const thread_pool&) = default;
  ~thread_pool() = default;

  [[nodiscard]] std::size_t concurrency() const noexcept { return concurrency_; }

  /// Calls `task(i)` for each `i` below `count` and waits. If tasks throw, the rest are dropped
  /// and the exception of the lowest index is rethrown. Inside a task, it runs on that thread.
  template <std::invocable<std::size_t> Task>
  void parallel_for(std::size_t count, const Task& task) const {
    if (count <= 1 || concurrency() == 1) {
      serial::parallel_for(count, task);
    } else {
      run(count, [&](std::size_t index) { task(index); });
    }
  }

 private:
  void run(std::size_t count, detail::function_ref<void(std::size_t)> task) const;

  std::shared_ptr<detail::shared_team> team_;
  std::size_t concurrency_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_THREAD_POOL_HPP
