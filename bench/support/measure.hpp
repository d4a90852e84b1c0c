// Timing for benchmarks on a noisy machine.
#ifndef MILLRACE_BENCH_SUPPORT_MEASURE_HPP
#define MILLRACE_BENCH_SUPPORT_MEASURE_HPP

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>
#include <vector>

namespace bench {

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

/// The best time of each contender. They take turns, so that a noisy moment spares none of them.
/// A turn is `repeats` calls, so that all but its first find the caches as they left them.
inline std::vector<double> best_seconds(const std::vector<std::function<void()>>& contenders,
                                        int turns, int repeats = 1) {
  std::vector<double> best(contenders.size(), std::numeric_limits<double>::infinity());
  for (int turn = 0; turn < turns; ++turn) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      for (int call = 0; call < repeats; ++call) {
        best[i] = std::min(best[i], seconds_of(contenders[i]));
      }
    }
  }
  return best;
}

/// Keeps the compiler from dropping the work that produced `value`.
template <class T>
void keep(const T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

}  // namespace bench

#endif  // MILLRACE_BENCH_SUPPORT_MEASURE_HPP
