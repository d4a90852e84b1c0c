// Telling other processes "I am computing this", so that they can wait instead of repeating it.
#ifndef MILLRACE_CACHE_DETAIL_CLAIM_HPP
#define MILLRACE_CACHE_DETAIL_CLAIM_HPP

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <stop_token>
#include <thread>

#include "millrace/core/hash.hpp"
#include "millrace/core/os/file_lock.hpp"
#include "millrace/core/progress.hpp"

namespace millrace::inline v1::detail {

/// Waits for `lock` for as long as its holder shows signs of life. Returns whether it was taken.
inline bool wait_for_lock(const file_lock& lock, file_lock::mode kind,
                          std::chrono::milliseconds patience, const std::stop_token& stop) {
  using clock = std::chrono::steady_clock;
  std::uint64_t pulse = lock.pulse();
  clock::time_point last_sign = clock::now();
  for (int pause = 1;; pause = std::min(2 * pause, 32)) {
    const file_lock::outcome outcome = lock.try_lock(kind);
    if (outcome != file_lock::outcome::busy) return outcome == file_lock::outcome::taken;
    throw_if_stopped(stop, "waiting for another user of the cache");
    if (const std::uint64_t latest = lock.pulse(); latest != pulse) {
      pulse = latest;
      last_sign = clock::now();
    }
    if (clock::now() - last_sign >= patience) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{pause});
  }
}

/// A claim on a piece of work. It only saves effort: where locks fail, or the holder is frozen,
/// several go ahead, and each publishes the same result.
class work_claim {
 public:
  work_claim(const std::filesystem::path& lock_file, digest work,
             std::chrono::milliseconds patience)
      : lock_{lock_file, work.low}, patience_{patience} {}

  /// Takes the claim unless someone else has it, and returns whether to go ahead.
  [[nodiscard]] bool try_take() {
    const file_lock::outcome outcome = lock_.try_lock(file_lock::mode::exclusive);
    if (outcome == file_lock::outcome::taken) start_beating();
    return outcome != file_lock::outcome::busy;
  }

  /// Returns when it is time to go ahead.
  void take(const std::stop_token& stop) {
    if (wait_for_lock(lock_, file_lock::mode::exclusive, patience_, stop)) start_beating();
  }

 private:
  void start_beating() {
    heart_ = std::jthread{[this](const std::stop_token& released) {
      const auto interval = std::max(patience_ / 10, std::chrono::milliseconds{1});
      std::mutex mutex;
      std::unique_lock guard{mutex};
      std::condition_variable_any alarm;
      while (
          !alarm.wait_for(guard, released, interval, [&] { return released.stop_requested(); })) {
        lock_.beat();
      }
    }};
  }

  file_lock lock_;
  std::chrono::milliseconds patience_;
  std::jthread heart_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_CLAIM_HPP
