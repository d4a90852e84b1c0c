// Timing on a noisy machine: contenders take turns, and a figure is a median with its range.
#ifndef MILLRACE_BENCH_SUPPORT_MEASURE_HPP
#define MILLRACE_BENCH_SUPPORT_MEASURE_HPP

#include <algorithm>
#include <chrono>
#include <functional>
#include <iomanip>
#include <limits>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <valarray>
#include <vector>

namespace bench {

/// A value for each turn. Arithmetic goes turn by turn, so a ratio cancels the machine's drift.
using series = std::valarray<double>;

inline double median(series values) {
  std::sort(std::begin(values), std::end(values));
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// The median and the range, as in "2.9x (2.8 to 3.1)".
inline std::string spread(const series& values, int decimals, std::string_view unit = "") {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << median(values) << unit << " ("
       << values.min() << " to " << values.max() << ')';
  return text.str();
}

/// The least value in each turn.
inline series least(std::span<const series> rivals) {
  series found = rivals.front();
  for (const series& rival : rivals) {
    for (std::size_t turn = 0; turn < found.size(); ++turn) {
      found[turn] = std::min(found[turn], rival[turn]);
    }
  }
  return found;
}

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

/// The best of several calls, all but the first of which find the caches as they left them.
template <class Work>
double best_seconds(const Work& work, std::size_t calls) {
  double best = std::numeric_limits<double>::infinity();
  for (; calls > 0; --calls) best = std::min(best, seconds_of(work));
  return best;
}

/// Each contender's seconds, after an untimed call. A turn is the best of `calls` calls.
inline std::vector<series> take_turns(const std::vector<std::function<void()>>& contenders,
                                      std::size_t turns, std::size_t calls = 1) {
  for (const auto& contender : contenders) contender();
  std::vector<series> seconds(contenders.size(), series(turns));
  for (std::size_t turn = 0; turn < turns; ++turn) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      seconds[i][turn] = best_seconds(contenders[i], calls);
    }
  }
  return seconds;
}

/// Keeps the compiler from dropping the work that produced `value`.
template <class T>
void keep(const T& value) {
  asm volatile("" : : "r"(&value) : "memory");
}

}  // namespace bench

#endif  // MILLRACE_BENCH_SUPPORT_MEASURE_HPP
