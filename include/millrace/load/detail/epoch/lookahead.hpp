// Read-ahead: tells a source which records come next, so that its storage fetches them in bulk.
#ifndef MILLRACE_LOAD_DETAIL_EPOCH_LOOKAHEAD_HPP
#define MILLRACE_LOAD_DETAIL_EPOCH_LOOKAHEAD_HPP

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/load/detail/epoch/plan.hpp"
#include "millrace/load/detail/sample_set.hpp"

namespace millrace::inline v1::detail {

/// Announces a plan's samples in groups (`end_of_group`), one group ahead of the workers. For a
/// remote source it stays further ahead, if groups are too small to cover the wait for a server.
///
/// Announcing may wait for storage, as when a source reads its index. So the workers share each
/// group in pieces, hold the lock only to take a piece, and never wait for another's announcement.
class lookahead {
 public:
  lookahead(const sample_set& samples, const epoch_plan& plan, std::size_t first,
            std::size_t workers)
      : samples_{samples},
        plan_{plan},
        workers_{workers},
        lead_{lead_for(samples.data())},
        group_begin_{first},
        group_end_{first},
        due_after_{first} {
    records_.reserve(plan.largest_group());
  }

  /// Call before reading any of this rank's first `needed` samples. `piece` is scratch memory.
  void keep_ahead_of(std::size_t needed, std::vector<std::size_t>& piece) {
    piece.reserve(plan_.largest_group() / workers_ + 1);
    needed = std::min(needed + lead_, plan_.size());
    while (needed > due_after_ && take_piece(needed, piece)) samples_.data().prefetch(piece);
  }

 private:
  static std::size_t lead_for(const any_source& data) {
    // A tenth of a second's work for a few threads. More threads have larger windows to go on.
    constexpr std::uint64_t lead_bytes = std::uint64_t{48} << 20U;
    constexpr std::size_t most_samples = 16384;
    if (!data.is_remote() || data.size() == 0) return 0;
    return std::min(lead_bytes / (data.stored_bytes() / data.size() + 1), most_samples);
  }

  bool take_piece(std::size_t needed, std::vector<std::size_t>& piece) {
    const std::scoped_lock lock{mutex_};
    if (taken_ == records_.size() && needed > group_begin_) list_next_group();
    // A run of consecutive records stays whole, so that storage can fetch it in one read.
    std::size_t end = std::min(taken_ + ceil_div(records_.size(), workers_), records_.size());
    while (end < records_.size() && records_[end] == records_[end - 1] + 1) ++end;
    piece.assign(records_.data() + taken_, records_.data() + end);
    taken_ = end;
    due_after_ = taken_ == records_.size() ? group_begin_ : 0;
    return !piece.empty();
  }

  void list_next_group() {
    const std::size_t end = group_end_ < plan_.size() ? plan_.end_of_group(group_end_) : group_end_;
    records_.clear();
    taken_ = 0;
    for (std::size_t number = group_end_; number < end; ++number) {
      records_.push_back(samples_.record_of(plan_[number].index, plan_.epoch()));
    }
    if (plan_.has_windows()) std::sort(records_.begin(), records_.end());
    group_begin_ = std::exchange(group_end_, end);
  }

  const sample_set& samples_;
  const epoch_plan& plan_;
  std::size_t workers_;
  std::size_t lead_;  // In samples.
  std::mutex mutex_;
  std::size_t group_begin_;  // The bounds of the group listed last.
  std::size_t group_end_;
  std::vector<std::size_t> records_;    // That group's records.
  std::size_t taken_ = 0;               // How many of them have been given out in pieces.
  std::atomic<std::size_t> due_after_;  // A worker that needs no more has nothing to announce.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_EPOCH_LOOKAHEAD_HPP
