// The memory behind `streamed`: announced ranges of files, each fetched in one large read.
#ifndef MILLRACE_RECORD_DETAIL_STREAM_CACHE_HPP
#define MILLRACE_RECORD_DETAIL_STREAM_CACHE_HPP

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/os/direct_read.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/page_cache.hpp"
#include "millrace/record/detail/stream/block_reader.hpp"

namespace millrace::inline v1::detail {

/// An announced range costs nothing until its first byte is wanted. It is then read whole into a
/// ring of `budget` bytes, over the ranges that were read longest ago. Whatever is not in the ring
/// is read straight from the file, so announcing too little or too much costs only time.
class stream_cache {
 public:
  explicit stream_cache(std::size_t budget) : budget_{budget} { ranges_.reserve(max_ranges); }

  [[nodiscard]] std::size_t budget() const noexcept { return budget_; }

  /// A number that tells one open file from all others, past and present.
  std::uint64_t new_file_id() noexcept { return files_.fetch_add(1, std::memory_order_relaxed); }

  void announce(const file& opened, std::uint64_t file_id, std::uint64_t offset,
                std::size_t length) {
    const bool direct = budget_ >= largest_read && blocks_.prefers_direct(length);
    if (!note({file_id, offset, length, direct}) || !direct) advise_needed(opened, offset, length);
  }

  void read(const file& opened, std::uint64_t file_id, std::uint64_t offset,
            std::span<std::byte> into) {
    while (!into.empty()) {
      const auto [count, copied] = read_front(opened, file_id, offset, into);
      if (!copied) opened.read(offset, into.first(count));
      offset += count;
      into = into.subspan(count);
    }
  }

 private:
  // Large enough to hide a disk's seek, and small enough not to hold up the first record.
  static constexpr std::size_t largest_read = std::size_t{8} << 20U;
  static constexpr std::size_t max_ranges = 8192;

  enum class state : std::uint8_t { announced, loading, loaded };

  struct range {
    std::uint64_t file_id = 0;
    std::uint64_t offset = 0;
    std::size_t length = 0;
    bool direct = false;          // The system has not been asked to read it ahead.
    std::uint64_t announced = 0;  // When.
    std::size_t place = 0;        // In the ring.
    std::size_t served = 0;       // Bytes copied out since it was loaded.
    std::uint32_t users = 0;      // Threads that are filling it or copying from it.
    state now = state::announced;
    bool wanted = true;  // Announced since it was loaded, so that it is worth loading again.

    [[nodiscard]] std::uint64_t end() const noexcept { return offset + length; }
    [[nodiscard]] std::size_t lead() const noexcept { return offset % direct_alignment; }
    [[nodiscard]] std::size_t room() const noexcept {
      return round_up(lead() + length, direct_alignment);
    }
  };
  using range_iterator = std::vector<range>::iterator;

  // A forked child gets no lock, and so does without the ring: a thread that it lacks may have
  // held the mutex or been filling a range.
  std::unique_lock<std::mutex> enter() {
    return owner_ == process_id() ? std::unique_lock{mutex_} : std::unique_lock<std::mutex>{};
  }

  /// Adds what the table lacks of `rest`, in pieces. False if it cannot.
  bool note(range rest) {
    const std::size_t most = std::min(largest_read, budget_ / 4);
    const std::unique_lock lock = enter();
    if (!lock || most < direct_alignment) return false;
    for (const std::uint64_t end = rest.end(); rest.offset < end;) {
      if (ranges_.size() == max_ranges && !forget_old_ranges()) return false;
      auto piece = first_ending_after(rest.file_id, rest.offset);
      rest.length = std::min(most, gap_before(piece, rest.file_id, rest.offset, end - rest.offset));
      if (rest.length != 0) piece = ranges_.insert(piece, rest);
      piece->direct = piece->direct || rest.direct;
      piece->wanted = true;
      piece->announced = announcements_++;
      rest.offset = piece->end();
    }
    return true;
  }

  range_iterator first_ending_after(std::uint64_t file_id, std::uint64_t offset) {
    return std::partition_point(ranges_.begin(), ranges_.end(), [&](const range& each) {
      return std::pair{each.file_id, each.end()} <= std::pair{file_id, offset};
    });
  }

  /// How many of `length` bytes from `offset` come before the range `next`.
  std::size_t gap_before(range_iterator next, std::uint64_t file_id, std::uint64_t offset,
                         std::size_t length) {
    if (next == ranges_.end() || next->file_id != file_id) return length;
    return next->offset <= offset ? 0 : std::min(length, next->offset - offset);
  }

  /// Deals with the first bytes of `into`: how many, and whether they were copied from the ring.
  std::pair<std::size_t, bool> read_front(const file& opened, std::uint64_t file_id,
                                          std::uint64_t offset, std::span<std::byte> into) {
    std::unique_lock lock = enter();
    if (!lock) return {into.size(), false};
    while (true) {
      const auto found = first_ending_after(file_id, offset);
      const std::size_t gap = gap_before(found, file_id, offset, into.size());
      if (gap != 0) return {gap, false};
      const std::size_t count = std::min(into.size(), found->end() - offset);
      if (found->now == state::loaded) {
        const std::byte* from =
            ring_->data() + found->place + found->lead() + (offset - found->offset);
        found->served += count;
        use(*found, lock, [&] { std::memcpy(into.data(), from, count); });
        return {count, true};
      }
      if (found->now == state::announced && count == found->length && !found->direct) {
        ranges_.erase(found);  // No other read needs it.
        return {count, false};
      }
      if (found->now == state::loading || !load(opened, *found, lock)) released_.wait(lock);
    }
  }

  /// Runs `work`, which must not throw, outside the lock while `held` stays in the ring. Returns
  /// where that range is by then.
  template <class Work>
  range_iterator use(range& held, std::unique_lock<std::mutex>& lock, const Work& work) {
    ++held.users;
    const range before = held;
    lock.unlock();
    work();
    lock.lock();
    const auto after = first_ending_after(before.file_id, before.offset);
    if (--after->users == 0) released_.notify_all();
    return after;
  }

  /// False if it must wait for its place in the ring. A range that cannot be read is dropped, so
  /// that only the records on the bad spot fail.
  bool load(const file& opened, const range wanted, std::unique_lock<std::mutex>& lock) {
    if (!ring_) ring_.emplace(budget_);
    const std::size_t place = wanted.room() <= budget_ - next_place_ ? next_place_ : 0;
    if (!vacate(place, wanted.room())) return false;
    next_place_ = place + wanted.room();

    range& claimed = *first_ending_after(wanted.file_id, wanted.offset);
    claimed.place = place;
    claimed.now = state::loading;
    claimed.wanted = false;
    claimed.served = 0;
    bool whole = false;
    const auto filled = use(claimed, lock, [&] {
      whole = blocks_.read(opened, wanted.offset, wanted.length,
                           {ring_->data() + place, wanted.room()}, wanted.direct);
    });
    filled->now = state::loaded;
    if (!whole) ranges_.erase(filled);
    return true;
  }

  /// Frees a part of the ring, unless a thread is using it.
  bool vacate(std::size_t place, std::size_t length) {
    const auto in_the_way = [&](const range& each) {
      return each.now != state::announced && each.place < place + length &&
             place < each.place + each.room();
    };
    const auto busy = [&](const range& each) { return each.users != 0 && in_the_way(each); };
    if (std::any_of(ranges_.begin(), ranges_.end(), busy)) return false;
    for (range& each : ranges_) {
      if (!in_the_way(each)) continue;
      // The ring is too small for the caller, so the page cache must keep what it drops.
      if (each.direct && each.served < each.length / 2) blocks_.give_up_direct();
      if (each.wanted) each.now = state::announced;
    }
    std::erase_if(ranges_, in_the_way);
    return true;
  }

  /// Makes room in a full table, which holds ranges that were announced and never read.
  bool forget_old_ranges() {
    return std::erase_if(ranges_, [&](const range& each) {
             return each.users == 0 && announcements_ - each.announced > max_ranges / 2;
           }) != 0;
  }

  std::size_t budget_;
  std::int64_t owner_ = process_id();
  std::atomic<std::uint64_t> files_{0};
  std::mutex mutex_;
  std::condition_variable released_;
  std::vector<range> ranges_;  // Disjoint, in order of file and offset.
  std::uint64_t announcements_ = 0;
  block_reader blocks_;
  std::optional<direct_buffer> ring_;
  std::size_t next_place_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_STREAM_CACHE_HPP
