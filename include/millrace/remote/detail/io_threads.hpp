// Threads for work that mostly waits. They start as tasks come, and end when none has for a while.
#ifndef MILLRACE_REMOTE_DETAIL_IO_THREADS_HPP
#define MILLRACE_REMOTE_DETAIL_IO_THREADS_HPP

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <stop_token>
#include <system_error>
#include <thread>
#include <utility>

namespace millrace::inline v1::detail {

/// How long a wait for a server goes on between looks for a reason to end it.
inline constexpr std::chrono::milliseconds poll_interval{50};

class io_threads {
 public:
  /// It must not throw, and must return soon after its token is triggered.
  using task = std::function<void(const std::stop_token&)>;

  enum class priority : bool { in_turn, first };

  explicit io_threads(std::size_t most) noexcept : most_{most} {}
  io_threads(const io_threads&) = delete;
  io_threads& operator=(const io_threads&) = delete;

  /// Drops the tasks that have not begun, and waits for the others.
  ~io_threads() {
    std::unique_lock lock{mutex_};
    stop_.request_stop();
    lock.unlock();
    posted_.notify_all();
    running_.clear();
  }

  void post(task work, priority when = priority::in_turn) {
    std::list<std::jthread> ended;  // Joined after the lock is released.
    const std::scoped_lock lock{mutex_};
    ended.swap(ended_);
    if (tasks_.size() >= idle_ && running_.size() < most_) add_thread();
    tasks_.insert(when == priority::first ? tasks_.begin() : tasks_.end(), std::move(work));
    posted_.notify_one();
  }

 private:
  using thread_place = std::list<std::jthread>::iterator;

  // Servers close idle connections after about as long.
  static constexpr std::chrono::seconds idle_life{20};

  void add_thread() {
    const auto place = running_.emplace(running_.end());
    try {
      *place = std::jthread{[this, place] { serve(place); }};
    } catch (const std::system_error&) {
      running_.erase(place);
      if (running_.empty()) throw;
    }
  }

  void serve(thread_place place) {
    std::unique_lock lock{mutex_};
    while (true) {
      ++idle_;
      posted_.wait_for(lock, idle_life, [&] { return stop_.stop_requested() || !tasks_.empty(); });
      --idle_;
      if (stop_.stop_requested()) return;
      if (tasks_.empty()) return ended_.splice(ended_.end(), running_, place);
      task work = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      std::exchange(work, nullptr)(stop_.get_token());
      lock.lock();
    }
  }

  std::size_t most_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<task> tasks_;
  std::size_t idle_ = 0;
  std::list<std::jthread> running_;
  std::list<std::jthread> ended_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_REMOTE_DETAIL_IO_THREADS_HPP
