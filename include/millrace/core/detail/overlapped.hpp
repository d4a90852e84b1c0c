// Waiting for many small files at once, for a caller that takes their contents in order.
#ifndef MILLRACE_CORE_DETAIL_OVERLAPPED_HPP
#define MILLRACE_CORE_DETAIL_OVERLAPPED_HPP

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "millrace/core/thread_pool.hpp"

namespace millrace::inline v1::detail {

/// Gives `fetch(0)`, `fetch(1)` and so on, which it calls ahead from many threads. The threads are
/// its own and no executor's: they mostly wait, so their number has nothing to do with the cores.
template <class Result>
class overlapped {
 public:
  overlapped(std::size_t count, std::function<Result(std::size_t)> fetch)
      : count_{count}, fetch_{std::move(fetch)} {}

  /// May be called `count` times. An exception of `fetch` may come before its turn.
  Result next() {
    if (taken_ == block_.size()) fetch_block();
    return *std::move(block_[taken_++]);
  }

 private:
  static constexpr std::size_t threads = 32;
  // A short list, or a search that ends early, starts no threads.
  static constexpr std::size_t first_block = 4;
  // Larger blocks keep the threads busier, and make the caller slower to stop.
  static constexpr std::size_t later_block = 1024;

  void fetch_block() {
    first_ += block_.size();
    block_.assign(std::min(count_ - first_, first_ == 0 ? first_block : later_block), std::nullopt);
    taken_ = 0;
    const auto fill = [&](std::size_t at) { block_[at] = fetch_(first_ + at); };
    if (first_ == 0) return serial::parallel_for(block_.size(), fill);
    if (!pool_) pool_.emplace(std::min(threads, block_.size()));
    pool_->parallel_for(block_.size(), fill);
  }

  std::size_t count_;
  std::function<Result(std::size_t)> fetch_;
  std::optional<thread_pool> pool_;
  std::vector<std::optional<Result>> block_;
  std::size_t first_ = 0;  // The index of the block's first result.
  std::size_t taken_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_OVERLAPPED_HPP
