// Tells a source what is about to be read, so that its storage can fetch it early and in bulk.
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

/// Announces a plan's samples group by group, one group ahead of those being read.
class lookahead {
 public:
  lookahead(const sample_set& samples, const epoch_plan& plan, std::size_t first)
      : samples_{samples}, plan_{plan}, latest_{first}, end_{first} {
    records_.reserve(plan.largest_group());
  }

  /// Call before reading samples that come before the `needed`th. It waits for another thread's
  /// announcement only if those samples are part of it.
  void keep_ahead_of(std::size_t needed) {
    if (needed <= latest_) return;
    std::unique_lock lock{mutex_, std::try_to_lock};
    if (!lock && needed <= end_) return;
    if (!lock) lock.lock();
    while (needed > latest_) announce_group();
  }

 private:
  void announce_group() {
    const std::size_t begin = end_;
    if (begin < plan_.size()) {
      const std::size_t end = plan_.end_of_group(begin);
      records_.clear();
      for (std::size_t number = begin; number < end; ++number) {
        records_.push_back(samples_.record_of(plan_[number].index, plan_.epoch()));
      }
      if (plan_.has_windows()) std::sort(records_.begin(), records_.end());
      samples_.data().prefetch(records_);
      end_ = end;
    }
    latest_ = begin;
  }

  const sample_set& samples_;
  const epoch_plan& plan_;
  std::mutex mutex_;
  std::vector<std::size_t> records_;
  std::atomic<std::size_t> latest_;  // Where the group announced last begins.
  std::atomic<std::size_t> end_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_EPOCH_LOOKAHEAD_HPP
