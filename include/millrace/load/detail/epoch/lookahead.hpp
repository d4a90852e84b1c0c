// Read-ahead: tells a source which records come next, so that its storage fetches them in bulk.
#ifndef MILLRACE_LOAD_DETAIL_EPOCH_LOOKAHEAD_HPP
#define MILLRACE_LOAD_DETAIL_EPOCH_LOOKAHEAD_HPP

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include "millrace/load/detail/epoch/plan.hpp"
#include "millrace/load/detail/sample_set.hpp"

namespace millrace::inline v1::detail {

/// Prefetches a plan's samples in groups (`end_of_group`), one group ahead of the workers.
class lookahead {
 public:
  lookahead(const sample_set& samples, const epoch_plan& plan, std::size_t first)
      : samples_{samples}, plan_{plan}, group_begin_{first}, group_end_{first} {
    records_.reserve(plan.largest_group());
  }

  /// Call before reading any of this rank's first `needed` samples. It waits for another thread's
  /// prefetch only if that prefetch covers some of those samples.
  void keep_ahead_of(std::size_t needed) {
    if (needed <= group_begin_) return;
    std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock && needed <= group_end_) return;
    if (!lock) lock.lock();
    while (needed > group_begin_) prefetch_next_group();
  }

 private:
  void prefetch_next_group() {
    const std::size_t begin = group_end_;
    if (begin < plan_.size()) {
      const std::size_t end = plan_.end_of_group(begin);
      records_.clear();
      for (std::size_t number = begin; number < end; ++number) {
        records_.push_back(samples_.record_of(plan_[number].index, plan_.epoch()));
      }
      if (plan_.has_windows()) std::sort(records_.begin(), records_.end());
      samples_.data().prefetch(records_);
      group_end_ = end;
    }
    group_begin_ = begin;
  }

  const sample_set& samples_;
  const epoch_plan& plan_;
  std::mutex mutex_;
  std::vector<std::size_t> records_;
  std::atomic<std::size_t> group_begin_;  // The bounds of the group prefetched last.
  std::atomic<std::size_t> group_end_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_EPOCH_LOOKAHEAD_HPP
