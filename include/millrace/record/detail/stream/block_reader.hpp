// How `streamed` fetches a large range: past the page cache from a fast disk, else through it.
#ifndef MILLRACE_RECORD_DETAIL_STREAM_BLOCK_READER_HPP
#define MILLRACE_RECORD_DETAIL_STREAM_BLOCK_READER_HPP

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/os/direct_read.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/page_cache.hpp"

namespace millrace::inline v1::detail {

/// The page cache can read ahead while the caller works, but filling it costs the CPU more time
/// than a fast disk takes to deliver. So reads start out direct, and give that up for good once
/// they prove slow or impossible.
class block_reader {
 public:
  /// Whether a range of this length should be left alone until it is needed, and then `read`.
  [[nodiscard]] bool prefers_direct(std::size_t length) const noexcept {
    return length >= least_direct && direct_.load(std::memory_order_relaxed);
  }

  void give_up_direct() noexcept { direct_ = false; }

  /// Puts `length` bytes at `offset % direct_alignment` in `room`, which is aligned and covers
  /// their pages. False if the file does not give them.
  bool read(const file& opened, std::uint64_t offset, std::size_t length, std::span<std::byte> room,
            bool direct) noexcept {
    const std::size_t lead = offset % direct_alignment;
    if (direct) {
      if (prefers_direct(length) && try_direct(opened, offset - lead, room, lead + length))
        return true;
      advise_needed(opened, offset, length);  // Or the system would read on past the end.
    }
    try {
      opened.read(offset, room.subspan(lead, length));
      return true;
    } catch (...) {
      return false;
    }
  }

 private:
  static constexpr std::size_t least_direct = std::size_t{256} << 10U;  // Below, latency rules.
  static constexpr std::int64_t nanoseconds_per_byte = 2;  // Slower than 500 MB/s is slow.
  static constexpr std::int64_t most_lag = 250'000'000;    // Forgives a disk's hiccup.

  bool try_direct(const file& opened, std::uint64_t offset, std::span<std::byte> room,
                  std::size_t needed) noexcept {
    const std::int64_t sharers_before = ++in_flight_;
    const auto start = std::chrono::steady_clock::now();
    const direct_outcome outcome = read_directly(opened, offset, room, needed);
    const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
    const std::int64_t sharers = std::max(sharers_before, in_flight_--);
    if (outcome == direct_outcome::done) {
      lag_ += taken.count() / sharers - nanoseconds_per_byte * static_cast<std::int64_t>(needed);
      if (lag_ < 0) lag_ = 0;
    }
    if (outcome == direct_outcome::refused || lag_ > most_lag) give_up_direct();
    return outcome == direct_outcome::done;
  }

  std::atomic<bool> direct_{true};
  std::atomic<std::int64_t> in_flight_{0};
  std::atomic<std::int64_t> lag_{0};  // Nanoseconds by which direct reads trail a fast disk.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_STREAM_BLOCK_READER_HPP
