// Shows that threads do something at the same time, with no timing.
#ifndef MILLRACE_TESTS_SUPPORT_MEETING_HPP
#define MILLRACE_TESTS_SUPPORT_MEETING_HPP

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace test {

/// Holds every thread that attends until `wanted` are there, and nobody after that.
class meeting {
 public:
  explicit meeting(std::size_t wanted) : wanted_{wanted} {}

  /// Gives up after long, so that a test fails instead of hanging.
  void attend() {
    std::unique_lock lock{mutex_};
    ++arrived_;
    const auto is_over = [&] { return arrived_ >= wanted_ || gave_up_; };
    if (!ended_.wait_for(lock, std::chrono::seconds{30}, is_over)) gave_up_ = true;
    ended_.notify_all();
  }

  [[nodiscard]] bool was_full() {
    const std::scoped_lock lock{mutex_};
    return arrived_ >= wanted_ && !gave_up_;
  }

 private:
  std::size_t wanted_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::size_t arrived_ = 0;
  bool gave_up_ = false;
};

}  // namespace test

#endif  // MILLRACE_TESTS_SUPPORT_MEETING_HPP
