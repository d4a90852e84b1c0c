// The caller's side of a running epoch, and what a loader's epochs share.
#ifndef MILLRACE_LOAD_EPOCH_RUN_HPP
#define MILLRACE_LOAD_EPOCH_RUN_HPP

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "millrace/core/machine.hpp"
#include "millrace/load/batch_maker.hpp"
#include "millrace/load/prefetcher.hpp"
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
  double consumer_time() noexcept {
    const double seconds = clock_.lap();
    return std::exchange(consuming_, false) ? seconds : 0;
  }

  /// Must not be `finished`.
  prefetcher::outcome take() {
    const double consumer = consumer_time();
    abandon_if_inherited();
    start_working();
    prefetcher::outcome taken = working_->take();
    ++taken_;
    if (finished()) working_.reset();  // Its workspaces are free for the next epoch.
    taken.times.consumer = consumer;
    taken.times.waiting = clock_.lap();
    consuming_ = true;
    return taken;
  }

 private:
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
};

class loader_core {
 public:
  loader_core(const any_source& data, std::unique_ptr<const stages> policies,
              loader_options options)
      : maker_{data, std::move(policies), std::move(options)} {}

  [[nodiscard]] const batch_maker& maker() const noexcept { return maker_; }

  [[nodiscard]] loader_times times() const {
    const std::scoped_lock lock{mutex_};
    return times_;
  }

  std::unique_ptr<epoch_run> start(std::uint64_t epoch, std::size_t consumed) {
    if (auto begun = exchange_begun(nullptr);
        begun && begun->plan().epoch() == epoch && consumed == 0) {
      return begun;
    }
    return std::make_unique<epoch_run>(maker_, epoch, consumed);
  }

  /// Null after the last batch.
  batch_lease next(epoch_run& run) {
    if (run.finished()) {
      count({.consumer = run.consumer_time()});
      return nullptr;
    }
    prefetcher::outcome taken = run.take();
    count(taken.times);
    if (taken.failure) std::rethrow_exception(taken.failure);
    if (run.finished()) begin_early(run.plan().epoch() + 1);
    return std::move(taken.batch);
  }

 private:
  void count(const loader_times& more) {
    const std::scoped_lock lock{mutex_};
    times_ += more;
  }

  std::unique_ptr<epoch_run> exchange_begun(std::unique_ptr<epoch_run> run) {
    const std::scoped_lock lock{mutex_};
    return std::exchange(begun_, std::move(run));
  }

  void begin_early(std::uint64_t epoch) noexcept {
    if (epoch >= maker_.options().epochs) return;
    try {
      exchange_begun(std::make_unique<epoch_run>(maker_, epoch, 0));
    } catch (...) {  // NOLINT(bugprone-empty-catch)
      // It belongs to the next epoch, and will come again when that is asked for.
    }
  }

  batch_maker maker_;
  mutable std::mutex mutex_;
  loader_times times_;
  std::unique_ptr<epoch_run> begun_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_EPOCH_RUN_HPP
