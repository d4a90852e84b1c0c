// Reading a whole file once without pushing other files out of RAM.
#ifndef MILLRACE_CORE_OS_READ_THROUGH_HPP
#define MILLRACE_CORE_OS_READ_THROUGH_HPP

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/os/direct_read.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/page_cache.hpp"

namespace millrace::inline v1::detail {

/// `resident_bytes`, judged from 64 windows of a large file. Counting all pages takes 8 ms a GB.
inline std::uint64_t estimate_resident_bytes(const file& source) {
  constexpr std::size_t windows = 64;
  constexpr std::size_t window_pages = 64;
  const std::uint64_t size = source.size();
  const std::size_t stretch = size / page_size() / windows;
  const bool counts_are_true = count_resident_pages(source, 2 * size / page_size() + 1024, 1) == 0;
  if (stretch <= window_pages || !counts_are_true) return resident_bytes(source);
  std::size_t resident = 0;
  for (std::size_t window = 0; window < windows; ++window) {
    const std::size_t first = window * stretch + (stretch - window_pages) / 2;
    resident += count_resident_pages(source, first, window_pages);
  }
  return size * resident / (windows * window_pages);
}

/// Fills `into`, a part of a `direct_buffer`, from the disk; false where the file system cannot.
/// Unlike `read_directly` it does not probe the page cache first, which would load a page.
inline bool read_past_page_cache(const file& source, std::uint64_t offset,
                                 std::span<std::byte> into) noexcept {
  const int descriptor = source.descriptor();
  const int flags = ::fcntl(descriptor, F_GETFL);
  if (flags < 0 || ::fcntl(descriptor, F_SETFL, flags | O_DIRECT) != 0) return false;
  const auto count = uninterrupted([&] {
    return ::pread(descriptor, into.data(), round_up(into.size(), direct_alignment),
                   static_cast<off_t>(offset));
  });
  ::fcntl(descriptor, F_SETFL, flags);
  return count >= static_cast<ssize_t>(into.size());
}

/// Passes all of a file to `visit`, in order, and leaves the page cache as it was. No other thread
/// may use `source` meanwhile.
inline void read_through(const file& source, function_ref<void(std::span<const std::byte>)> visit) {
  constexpr std::size_t step = 2 * huge_page;  // Large enough to keep a hard disk streaming.
  const std::uint64_t size = source.size();
  const std::uint64_t resident = estimate_resident_bytes(source);
  const bool warm = resident >= size - size / 16;
  const bool cold = resident < size / 16;
  if (!warm) advise_exact_reads(source);
  const direct_buffer memory{step};
  for (std::uint64_t done = 0; done < size; done += step) {
    const std::span<std::byte> block{memory.data(), std::min(step, size - done)};
    if (warm || !read_past_page_cache(source, done, block)) {
      source.read(done, block);
      if (cold) {
        ::posix_fadvise(source.descriptor(), static_cast<off_t>(done), step, POSIX_FADV_DONTNEED);
      }
    }
    visit(block);
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_READ_THROUGH_HPP
