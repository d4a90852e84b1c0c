// Makes an epoch's batches ahead of the caller, on an executor's threads.
#ifndef MILLRACE_LOAD_DETAIL_EPOCH_PREFETCHER_HPP
#define MILLRACE_LOAD_DETAIL_EPOCH_PREFETCHER_HPP

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "millrace/load/detail/batch/maker.hpp"
#include "millrace/load/detail/epoch/lookahead.hpp"
#include "millrace/load/detail/epoch/plan.hpp"
#include "millrace/load/times.hpp"
#include "millrace/record/detail/read_interrupt.hpp"

namespace millrace::inline v1::detail {

/// The caller's thread opens batches and takes them in order. Workers claim a few samples at a
/// time from the oldest open batch, and go on to the next without waiting for each other.
///
/// An executor's `parallel_for` blocks, so a dispatcher thread calls it. Workers return as soon as
/// all are out of work: a loader that is ahead leaves the executor to the caller's model.
class prefetcher {
 public:
  /// Starts at batch number `first`. `maker` and `plan` must outlive the prefetcher.
  prefetcher(const batch_maker& maker, const epoch_plan& plan, std::size_t first)
      : maker_{maker},
        plan_{plan},
        threads_{maker.threads()},
        workspaces_{maker.borrow_workspaces()},
        lookahead_{maker.samples(), plan, plan.first_of(first), workspaces_->size()},
        jobs_(std::min(maker.prefetch_depth(), plan.batches()) + 1),
        taken_{first},
        claiming_{first},
        opened_{first} {
    workspace& space = workspaces_->front();
    // A server is asked at once, so that its answers are on their way while the shapes are probed.
    if (maker.samples().data().is_remote()) {
      lookahead_.keep_ahead_of(plan.first_of(first) + 1, space.announced);
    }
    pool_ = maker.pool_for(plan, space);
    open_batches();
    dispatcher_ = std::thread{[this] { dispatch_workers(); }};
  }
  prefetcher(const prefetcher&) = delete;
  prefetcher& operator=(const prefetcher&) = delete;

  ~prefetcher() {
    {
      const std::scoped_lock lock{mutex_};
      stopping_ = true;
    }
    work_added_.notify_all();
    dispatcher_.join();
  }

  struct outcome {
    lease<batch_storage> batch;
    std::exception_ptr failure;  // From the first sample in the batch that failed, if any.
    loader_times times;
  };

  /// Whether the next batch is ready within `seconds`. The epoch must have a batch left.
  bool wait_for(double seconds) {
    open_batches();
    std::unique_lock lock{mutex_};
    const std::chrono::duration<double> limit{std::clamp(seconds, 0.0, 1e9)};
    return batch_done_.wait_for(lock, limit,
                                [&] { return job_of(taken_).done || executor_failure_; });
  }

  /// Waits for the next batch. The epoch must have a batch left.
  outcome take() {
    open_batches();
    std::unique_lock lock{mutex_};
    job& oldest = job_of(taken_);
    batch_done_.wait(lock, [&] { return oldest.done || executor_failure_; });
    if (executor_failure_) std::rethrow_exception(executor_failure_);
    ++taken_;
    return std::move(oldest.result);
  }

 private:
  struct job {
    outcome result = {};
    std::size_t size = 0;
    std::size_t claimed = 0;
    std::size_t unfinished = 0;
    std::size_t failed_at = SIZE_MAX;
    bool done = false;
  };

  job& job_of(std::size_t batch) noexcept { return jobs_[batch % jobs_.size()]; }

  void open_batches() {
    while (opened_ < std::min(plan_.batches(), taken_ + jobs_.size())) {
      job opened{.result = {maker_.open_batch(plan_, opened_, pool_), {}, {}}};
      opened.unfinished = opened.size = plan_.size_of(opened_);
      const std::size_t takers = std::min(opened.size, workspaces_->size());
      {
        const std::scoped_lock lock{mutex_};
        job_of(opened_++) = std::move(opened);
      }
      for (std::size_t woken = 0; woken < takers; ++woken) work_added_.notify_one();
    }
  }

  void dispatch_workers() noexcept {
    const auto task = [this](std::size_t worker) { work((*workspaces_)[worker]); };
    std::unique_lock lock{mutex_};
    while (true) {
      work_added_.wait(lock, [&] { return stopping_ || claiming_ < opened_; });
      if (stopping_) return;
      returning_ = false;
      lock.unlock();
      try {
        threads_.parallel_for(workspaces_->size(), task);
      } catch (...) {  // The executor itself failed: `work` catches the samples' errors.
        lock.lock();
        executor_failure_ = std::current_exception();
        batch_done_.notify_one();
        return;
      }
      lock.lock();
    }
  }

  // A worker that has returned cannot rejoin the `parallel_for`, and the next cannot start before
  // all have. So an idle worker stays while any is busy, or one slow read would hold up new
  // batches.
  void work(workspace& space) noexcept {
    // If a step waits on a work-stealing executor, its thread may come here, and wait for itself.
    thread_local const prefetcher* working_for = nullptr;
    if (working_for == this) return;
    const read_interrupt when_dropped{[this] {
      if (stopping_) fail(errc::cancelled, "the epoch was dropped");
    }};
    const prefetcher* const outer = std::exchange(working_for, this);
    std::unique_lock lock{mutex_};
    while (!stopping_ && !returning_) {
      if (claiming_ < opened_) {
        ++busy_;
        load_next_chunk(space, lock);
        --busy_;
      } else if (busy_ != 0) {
        work_added_.wait(lock);
      } else {
        returning_ = true;
        work_added_.notify_all();
      }
    }
    working_for = outer;
  }

  void load_next_chunk(workspace& space, std::unique_lock<std::mutex>& lock) noexcept {
    const std::size_t batch = claiming_;
    job& open = job_of(batch);
    // Large claims save locking, and small ones let all workers finish a batch together.
    const std::size_t count =
        std::min(ceil_div(open.size, 4 * workspaces_->size()), open.size - open.claimed);
    const std::size_t begin = std::exchange(open.claimed, open.claimed + count);
    if (open.claimed == open.size) ++claiming_;

    std::size_t sample = begin;
    const auto unlocked = [&](const auto& action) {
      lock.unlock();
      std::exception_ptr failure;
      try {
        action();
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      open.result.times += std::exchange(space.times, {});
      if (failure && sample < open.failed_at) {
        open.failed_at = sample;
        open.result.failure = failure;
      }
    };
    batch_storage& storage = *open.result.batch;
    unlocked([&] {
      space.clock.lap();
      lookahead_.keep_ahead_of(plan_.first_of(batch) + begin + count, space.announced);
      for (; sample < begin + count && !stopping_.load(std::memory_order_relaxed); ++sample) {
        maker_.load(plan_, plan_.first_of(batch) + sample, storage, sample, space);
      }
    });

    open.unfinished -= count;
    if (open.unfinished != 0 || stopping_) return;
    if (!open.result.failure) unlocked([&] { maker_.finish(plan_, batch, storage, space); });
    open.done = true;
    batch_done_.notify_one();
  }

  const batch_maker& maker_;
  const epoch_plan& plan_;
  executor_ref threads_;
  lease<std::vector<workspace>> workspaces_;
  batch_pool pool_;
  lookahead lookahead_;

  std::mutex mutex_;
  std::condition_variable work_added_;
  std::condition_variable batch_done_;
  std::vector<job> jobs_;  // A ring of the batches from `taken_` up to `opened_`.
  std::size_t taken_;
  std::size_t claiming_;
  std::size_t opened_;
  std::size_t busy_ = 0;  // Workers that are loading.
  bool returning_ = false;
  std::atomic<bool> stopping_{false};
  std::exception_ptr executor_failure_;
  std::thread dispatcher_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_EPOCH_PREFETCHER_HPP
