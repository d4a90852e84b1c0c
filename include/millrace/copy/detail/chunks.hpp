// How a large write is cut into chunks, and what each thread does with one.
#ifndef MILLRACE_COPY_DETAIL_CHUNKS_HPP
#define MILLRACE_COPY_DETAIL_CHUNKS_HPP

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/copy/detail/stores.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/os/pages.hpp"

namespace millrace::inline v1::detail {

/// Calls `write(offset, length, streaming)` for chunks that cover `bytes` from `to`. They meet on
/// page boundaries, and large ones on huge pages', so that no two threads fault on the same page.
inline void for_each_chunk(std::byte* to, std::size_t bytes, const write_plan& plan,
                           function_ref<void(std::size_t, std::size_t, bool)> write) {
  constexpr std::size_t smallest = std::size_t{64} << 10U;  // The largest page of any platform.
  constexpr std::size_t per_thread = 4;  // So that a thread that starts late holds no one up.
  const std::size_t threads =
      plan.parallel ? std::max<std::size_t>(plan.threads.concurrency(), 1) : 1;
  const std::size_t chunk =
      std::clamp(std::bit_floor(bytes / threads / per_thread), smallest, huge_page);
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(to) % chunk;
  const bool fresh = plan.may_supply_pages && is_fresh(to + bytes / 2);
  // The system zeroes a new page through the cache, where plain stores then find it.
  const bool streaming = plan.streaming && !fresh;
  if (threads == 1 && !fresh && !streaming) return write(0, bytes, false);

  const auto write_chunk = [&](std::size_t number, std::size_t /*worker*/) {
    const std::size_t begin = std::max(number * chunk, lead) - lead;
    const std::size_t length = std::min((number + 1) * chunk - lead, bytes) - begin;
    if (fresh) supply_pages(to + begin, length);
    write(begin, length, streaming);
    if (streaming) finish_streaming();
  };
  const std::size_t chunks = ceil_div(lead + bytes, chunk);
  if (threads > 1) {
    for_each_index(plan.threads, chunks, write_chunk);
  } else {
    for_each_index(serial{}, chunks, write_chunk);
  }
}

inline bool overlap(const void* a, std::size_t a_bytes, const void* b,
                    std::size_t b_bytes) noexcept {
  const auto first = reinterpret_cast<std::uintptr_t>(a);
  const auto second = reinterpret_cast<std::uintptr_t>(b);
  return first < second + b_bytes && second < first + a_bytes;
}

/// `to` is apart from the table and the indices, which are in range.
inline void gather_apart(std::byte* to, const row_table& table,
                         std::span<const std::size_t> indices, const write_plan& plan) {
  constexpr std::size_t rows_ahead = 8;         // Covers the wait for a short row.
  constexpr std::size_t least_streamed = 1024;  // Shorter rows have too many partial lines.
  const std::size_t row_bytes = table.row_bytes;
  const auto write = [&](std::size_t offset, std::size_t length, bool streaming) {
    std::size_t skip = offset % row_bytes;
    for (std::size_t row = offset / row_bytes; length > 0; ++row, skip = 0) {
      if (row + rows_ahead < indices.size()) {
        __builtin_prefetch(table.data + indices[row + rows_ahead] * row_bytes);
      }
      const std::size_t count = std::min(length, row_bytes - skip);
      copy_range(to + offset, table.data + indices[row] * row_bytes + skip, count,
                 streaming && row_bytes >= least_streamed);
      offset += count;
      length -= count;
    }
  };
  for_each_chunk(to, indices.size() * row_bytes, plan, write);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COPY_DETAIL_CHUNKS_HPP
