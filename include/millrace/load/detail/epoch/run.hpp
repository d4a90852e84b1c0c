// A running epoch as its caller sees it: takes batches in order, and times the caller.
#ifndef MILLRACE_LOAD_DETAIL_EPOCH_RUN_HPP
#define MILLRACE_LOAD_DETAIL_EPOCH_RUN_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "millrace/core/machine.hpp"
#include "millrace/core/os/machine.hpp"
#include "millrace/load/detail/batch/maker.hpp"
#include "millrace/load/detail/epoch/prefetcher.hpp"
#include "millrace/load/times.hpp"

namespace millrace::inline v1::detail {

/// Owns an epoch's plan and prefetcher. A forked child starts a new prefetcher at the same batch.
class epoch_run {
 public:
  epoch_run(const batch_maker& maker, std::uint64_t epoch, std::size_t start)
      : maker_{maker}, plan_{maker.plan(epoch, start)} {
    start_prefetcher();
  }
  epoch_run(const epoch_run&) = delete;
  epoch_run& operator=(const epoch_run&) = delete;
  ~epoch_run() { leak_prefetcher_if_forked(); }

  [[nodiscard]] const epoch_plan& plan() const noexcept { return plan_; }
  [[nodiscard]] bool finished() const noexcept { return taken_ == plan_.batches(); }

  /// The seconds since the caller was given a batch, or 0 if they were already counted.
  double consumer_time() noexcept { return std::exchange(has_batch_, false) ? clock_.lap() : 0; }

  /// Whether `take` would return at once, after up to `seconds`. Must not be `finished`.
  bool wait_for(double seconds) {
    begin_waiting();
    return prefetcher_->wait_for(seconds);
  }

  /// Must not be `finished`.
  prefetcher::outcome take() {
    begin_waiting();
    prefetcher::outcome taken = prefetcher_->take();
    ++taken_;
    if (finished()) prefetcher_.reset();  // Frees the workspaces for the next epoch.
    taken.times.consumer = std::exchange(consumer_seconds_, std::nullopt).value_or(0);
    taken.times.waiting = clock_.lap();
    has_batch_ = true;
    return taken;
  }

 private:
  void begin_waiting() {
    if (!consumer_seconds_) {
      consumer_seconds_ = consumer_time();
      clock_.lap();
    }
    leak_prefetcher_if_forked();
    start_prefetcher();
  }

  void start_prefetcher() {
    if (prefetcher_ || finished()) return;
    owner_process_ = process_id();
    prefetcher_ = std::make_unique<prefetcher>(maker_, plan_, taken_);
  }

  // After fork() the prefetcher has no threads and may hold its lock, so it must be leaked.
  void leak_prefetcher_if_forked() noexcept {
    if (owner_process_ != process_id()) std::ignore = prefetcher_.release();
  }

  const batch_maker& maker_;
  epoch_plan plan_;
  std::size_t taken_ = 0;
  std::int64_t owner_process_ = 0;
  std::unique_ptr<prefetcher> prefetcher_;
  stopwatch clock_;
  bool has_batch_ = false;
  std::optional<double> consumer_seconds_;  // Set while the caller waits for a batch.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_EPOCH_RUN_HPP
