// The caller's side of a running epoch.
#ifndef MILLRACE_LOAD_DETAIL_EPOCH_RUN_HPP
#define MILLRACE_LOAD_DETAIL_EPOCH_RUN_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "millrace/core/machine.hpp"
#include "millrace/core/os/machine.hpp"
#include "millrace/load/detail/batch/maker.hpp"
#include "millrace/load/detail/epoch/prefetcher.hpp"
#include "millrace/load/times.hpp"

namespace millrace::inline v1::detail {

/// An epoch's plan and its prefetcher, which a forked child replaces with one of its own.
class epoch_run {
 public:
  epoch_run(const batch_maker& maker, std::uint64_t epoch, std::size_t start)
      : maker_{maker}, plan_{maker.plan(epoch, start)} {
    start_working();
  }
  epoch_run(const epoch_run&) = delete;
  epoch_run& operator=(const epoch_run&) = delete;
  ~epoch_run() { abandon_if_inherited(); }

  [[nodiscard]] const epoch_plan& plan() const noexcept { return plan_; }
  [[nodiscard]] bool finished() const noexcept { return taken_ == plan_.batches(); }

  /// The caller's time since it was last given a batch, if that is not yet counted.
  double consumer_time() noexcept { return std::exchange(consuming_, false) ? clock_.lap() : 0; }

  /// Whether `take` would return at once, after up to `seconds`. Must not be `finished`.
  bool wait_for(double seconds) {
    begin_waiting();
    return working_->wait_for(seconds);
  }

  /// Must not be `finished`.
  prefetcher::outcome take() {
    begin_waiting();
    prefetcher::outcome taken = working_->take();
    ++taken_;
    if (finished()) working_.reset();  // Its workspaces are free for the next epoch.
    taken.times.consumer = std::exchange(consumed_for_, std::nullopt).value_or(0);
    taken.times.waiting = clock_.lap();
    consuming_ = true;
    return taken;
  }

 private:
  void begin_waiting() {
    if (!consumed_for_) {
      consumed_for_ = consumer_time();
      clock_.lap();
    }
    abandon_if_inherited();
    start_working();
  }

  void start_working() {
    if (working_ || finished()) return;
    owner_ = process_id();
    working_ = std::make_unique<prefetcher>(maker_, plan_, taken_);
  }

  // After fork() its threads are gone and its lock may be held, so it cannot even be destroyed.
  void abandon_if_inherited() noexcept {
    if (owner_ != process_id()) [[maybe_unused]]
      const prefetcher* leaked = working_.release();
  }

  const batch_maker& maker_;
  epoch_plan plan_;
  std::size_t taken_ = 0;
  std::int64_t owner_ = 0;
  std::unique_ptr<prefetcher> working_;
  stopwatch clock_;
  bool consuming_ = false;
  std::optional<double> consumed_for_;  // Set while the caller waits for a batch.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_EPOCH_RUN_HPP
