// The threads behind thread_pool, and how they find, share and finish jobs.
#ifndef MILLRACE_CORE_DETAIL_WORKER_TEAM_HPP
#define MILLRACE_CORE_DETAIL_WORKER_TEAM_HPP

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/detail/per_process.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/os/machine.hpp"

namespace millrace::inline v1::detail {

/// Helper threads. A caller works on its own job and idle helpers join it, so a job finishes even
/// when every helper is busy elsewhere, and any number of callers can share a team.
class worker_team {
 public:
  explicit worker_team(std::size_t helpers) {
    helpers_.reserve(helpers);
    try {
      while (helpers_.size() < helpers) helpers_.emplace_back([this] { serve(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // The system allows no more threads. Fewer helpers are slower, and just as right.
    }
  }
  worker_team(const worker_team&) = delete;
  worker_team& operator=(const worker_team&) = delete;

  ~worker_team() {
    announce([&] { closing_ = true; });
    for (std::thread& helper : helpers_) helper.join();
  }

  void run(std::size_t count, function_ref<void(std::size_t)> task) {
    job mine{task, work_queue{count}};
    announce([&] { mine.next = std::exchange(jobs_, &mine); });
    work_on(mine);

    const auto alone = [&] { return mine.helpers.load(std::memory_order_acquire) == 0; };
    spin_until(alone);
    std::unique_lock lock{mutex_, std::defer_lock};
    acquire(lock);
    helper_left_.wait(lock, alone);
    job** link = &jobs_;
    while (*link != &mine) link = &(*link)->next;
    *link = mine.next;
    lock.unlock();
    mine.queue.rethrow_failure();
  }

  /// Whether the calling thread is inside a task of any team.
  static bool& in_task() noexcept {
    thread_local bool inside = false;
    return inside;
  }

 private:
  struct job {
    function_ref<void(std::size_t)> task;
    work_queue queue;
    std::atomic<std::size_t> helpers{0};
    job* next = nullptr;
  };

  // Waking a sleeping thread costs tens of microseconds, as much as a small layer. Spinning this
  // long bridges the gaps in a stream of jobs, and an idle team is asleep soon after.
  static constexpr std::chrono::microseconds spin_time{200};

  static void relax() noexcept {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
  }

  template <class Condition>
  static void spin_until(const Condition& met) {
    if (met()) return;
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    do {
      // A yield is a system call, which is slow to notice news but lets a waiting thread run.
      for (int look = 0; look < 256; ++look) {
        if (met()) return;
        relax();
      }
      std::this_thread::yield();
    } while (std::chrono::steady_clock::now() < deadline);
  }

  // The lock is held for nanoseconds, and often just when a spinning thread hears its news.
  static void acquire(std::unique_lock<std::mutex>& lock) {
    spin_until([&] { return lock.try_lock(); });
    if (!lock.owns_lock()) lock.lock();
  }

  static void work_on(job& shared) noexcept {
    in_task() = true;
    shared.queue.drain(shared.task);
    in_task() = false;
  }

  template <class Change>
  void announce(const Change& change) {
    {
      std::unique_lock lock{mutex_, std::defer_lock};
      acquire(lock);
      change();
      announcements_.fetch_add(1, std::memory_order_relaxed);
    }
    announced_.notify_all();
  }

  void serve() {
    std::unique_lock lock{mutex_};
    while (!closing_) {
      job* open = jobs_;
      while (open != nullptr && !open->queue.has_work()) open = open->next;
      if (open != nullptr) {
        open->helpers.fetch_add(1, std::memory_order_relaxed);
        lock.unlock();
        work_on(*open);
        acquire(lock);
        open->helpers.fetch_sub(1, std::memory_order_release);
        helper_left_.notify_all();
      } else {
        const auto news = [this, seen = announcements_.load(std::memory_order_relaxed)] {
          return announcements_.load(std::memory_order_relaxed) != seen;
        };
        lock.unlock();
        spin_until(news);
        acquire(lock);
        announced_.wait(lock, news);
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable announced_;
  std::condition_variable helper_left_;
  std::atomic<std::uint64_t> announcements_{0};
  job* jobs_ = nullptr;  // A list through the callers' stacks, so that posting allocates nothing.
  bool closing_ = false;
  std::vector<std::thread> helpers_;
};

/// What the copies of a `thread_pool` share: a team that starts at first use.
class shared_team {
 public:
  explicit shared_team(std::size_t threads) : threads_{threads} {
    if (threads > max_threads) {
      fail(errc::invalid_argument, "a thread pool takes at most ", max_threads, " threads, not ",
           threads);
    }
  }

  [[nodiscard]] std::size_t threads() const noexcept { return threads_; }

  worker_team& team() { return team_.get(threads_ - 1); }

 private:
  static constexpr std::size_t max_threads = 8192;

  std::size_t threads_;
  per_process<worker_team> team_;
};

inline const std::shared_ptr<shared_team>& default_team() {
  static const auto shared = std::make_shared<shared_team>(available_cores());
  return shared;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_WORKER_TEAM_HPP
