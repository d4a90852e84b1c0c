// The definitions behind copy.hpp.
#ifndef MILLRACE_COPY_COPY_IPP
#define MILLRACE_COPY_COPY_IPP

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "millrace/copy/copy.hpp"
#include "millrace/copy/detail/chunks.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/detail/scratch.hpp"

namespace millrace::inline v1 {

namespace detail {

MILLRACE_INLINE void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes,
                                const write_plan& plan) {
  if (bytes == 0) return;
  if (!(plan.parallel || plan.streaming) || overlap(to, bytes, from, bytes)) {
    std::memmove(to, from, bytes);
    return;
  }
  for_each_chunk(to, bytes, plan, [&](std::size_t offset, std::size_t length, bool streaming) {
    // With no threads, streaming or page faults to gain by, the C library's copy is the one to
    // match.
    if (length == bytes && !streaming) return void(std::memcpy(to, from, bytes));
    copy_range(to + offset, from + offset, length, streaming);
  });
}

MILLRACE_INLINE void fill_bytes(std::byte* to, std::span<const std::byte> value, std::size_t bytes,
                                const write_plan& plan) {
  if (bytes == 0) return;
  const fill_pattern pattern{value};
  const bool uniform = std::count(value.begin(), value.end(), value.front()) == std::ssize(value);
  for_each_chunk(to, bytes, plan, [&](std::size_t offset, std::size_t length, bool streaming) {
    if (uniform && !streaming) {
      std::memset(to + offset, std::to_integer<int>(value.front()), length);
    } else {
      pattern.write(to + offset, offset, length, streaming);
    }
  });
}

MILLRACE_INLINE void gather_rows(std::byte* to, const row_table& table,
                                 std::span<const std::size_t> indices, const write_plan& plan) {
  for (std::size_t i = 0; i < indices.size(); ++i) {
    if (indices[i] >= table.count) {
      fail(errc::invalid_argument, "cannot gather row ", indices[i], " (at position ", i,
           " of the indices): there are ", table.count, " rows");
    }
  }
  const std::size_t bytes = indices.size() * table.row_bytes;
  if (bytes == 0) return;
  if (overlap(to, bytes, table.data, table.count * table.row_bytes) ||
      overlap(to, bytes, indices.data(), indices.size_bytes())) {
    scratch_buffer apart;
    gather_apart(apart.reserve(bytes), table, indices, plan);
    copy_bytes(to, apart.reserve(bytes), bytes, plan);
  } else {
    gather_apart(to, table, indices, plan);
  }
}

[[gnu::noinline]] MILLRACE_INLINE void copy_large(void* dst, const void* src, std::size_t bytes) {
  copier{}.copy(dst, src, bytes);
}

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_COPY_COPY_IPP
