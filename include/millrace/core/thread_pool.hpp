// The default executor.
#ifndef MILLRACE_CORE_THREAD_POOL_HPP
#define MILLRACE_CORE_THREAD_POOL_HPP

#include <atomic>
#include <concepts>
#include <cstddef>
#include <memory>

#include "millrace/core/error.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/worker_team.hpp"

namespace millrace::inline v1 {

/// A handle on a pool of threads, which start at first use and sleep when idle. Copies share the
/// pool. Safe from many threads, inside its own tasks, and in a forked child.
class thread_pool {
 public:
  /// The pool that all default handles share, with `available_cores()` threads.
  thread_pool() : pool_{default_pool()} {}

  /// A pool of its own. The calling thread counts as one of `threads`; 0 means the default pool.
  explicit thread_pool(std::size_t threads)
      : pool_{threads == 0 ? default_pool() : std::make_shared<pool>(threads)} {}

  // Moving copies, so that a handle is never empty.
  thread_pool(const thread_pool&) = default;
  thread_pool& operator=(const thread_pool&) = default;
  ~thread_pool() = default;

  [[nodiscard]] std::size_t concurrency() const noexcept { return pool_->threads(); }

  /// Calls `task(i)` for each `i` below `count` and waits. If tasks throw, the rest are dropped
  /// and the exception of the lowest index is rethrown. Inside a task, it runs on that thread.
  template <std::invocable<std::size_t> Task>
  void parallel_for(std::size_t count, const Task& task) const {
    if (count <= 1 || concurrency() == 1 || detail::worker_team::in_task()) {
      serial::parallel_for(count, task);
    } else {
      pool_->team().run(count, [&](std::size_t index) { task(index); });
    }
  }

 private:
  // A team inherited through fork() is abandoned: its threads are gone, and its lock may be held.
  class pool {
   public:
    explicit pool(std::size_t threads) : threads_{threads} {
      if (threads > max_threads) {
        detail::fail(errc::invalid_argument, "a thread pool takes at most ", max_threads,
                     " threads, not ", threads);
      }
    }
    pool(const pool&) = delete;
    pool& operator=(const pool&) = delete;
    ~pool() {
      if (usable(team_.load())) delete team_.load();
    }

    [[nodiscard]] std::size_t threads() const noexcept { return threads_; }

    detail::worker_team& team() {
      detail::worker_team* current = team_.load();
      if (usable(current)) return *current;
      auto started = std::make_unique<detail::worker_team>(threads_ - 1);
      return team_.compare_exchange_strong(current, started.get()) ? *started.release() : *current;
    }

   private:
    static constexpr std::size_t max_threads = 8192;

    static bool usable(const detail::worker_team* team) noexcept {
      return team != nullptr && team->belongs_to_this_process();
    }

    std::size_t threads_;
    std::atomic<detail::worker_team*> team_{nullptr};
  };

  static const std::shared_ptr<pool>& default_pool() {
    static const auto shared = std::make_shared<pool>(available_cores());
    return shared;
  }

  std::shared_ptr<pool> pool_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_THREAD_POOL_HPP
