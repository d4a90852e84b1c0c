// Keeping fork() out of calls to a library that has locks of its own.
#ifndef MILLRACE_CORE_OS_FORK_GUARD_HPP
#define MILLRACE_CORE_OS_FORK_GUARD_HPP

#include <pthread.h>

#include <atomic>
#include <thread>

namespace millrace::inline v1::detail {

/// fork() waits while any thread has one, so that the child inherits none of that library's locks
/// in a held state. Keep it only for calls that do not block, and never two on one thread.
class fork_guard {
 public:
  fork_guard() noexcept {
    [[maybe_unused]] static const int registered = ::pthread_atfork(
        before_fork, [] { --forking; }, [] { forking = inside = 0; });
    for (++inside; forking != 0; ++inside) {
      --inside;
      while (forking != 0) std::this_thread::yield();
    }
  }
  fork_guard(const fork_guard&) = delete;
  fork_guard& operator=(const fork_guard&) = delete;
  ~fork_guard() { --inside; }

 private:
  static void before_fork() noexcept {
    ++forking;
    while (inside != 0) std::this_thread::yield();
  }

  static inline std::atomic<int> inside{0};
  static inline std::atomic<int> forking{0};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_FORK_GUARD_HPP
