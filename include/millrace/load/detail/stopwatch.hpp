// Timing the steps of a loader.
#ifndef MILLRACE_LOAD_DETAIL_STOPWATCH_HPP
#define MILLRACE_LOAD_DETAIL_STOPWATCH_HPP

#include <chrono>
#include <utility>

namespace millrace::inline v1::detail {

class stopwatch {
 public:
  /// The seconds since the previous lap, or since the start.
  double lap() noexcept {
    const auto now = std::chrono::steady_clock::now();
    return std::chrono::duration<double>{now - std::exchange(last_, now)}.count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_STOPWATCH_HPP
