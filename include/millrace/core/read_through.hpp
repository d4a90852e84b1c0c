// Reading a whole file once without pushing other files out of RAM.
#ifndef MILLRACE_CORE_READ_THROUGH_HPP
#define MILLRACE_CORE_READ_THROUGH_HPP

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/arithmetic.hpp"
#include "millrace/core/file.hpp"
#include "millrace/core/function_ref.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/page_cache.hpp"

namespace millrace::inline v1::detail {

/// Fills `into` straight from the disk, or returns false where the file system cannot. The offset
/// and the memory are aligned to a page, and the memory has room to the end of its last page.
inline bool read_past_page_cache(const file& source, std::uint64_t offset,
                                 std::span<std::byte> into) noexcept {
  const int descriptor = source.descriptor();
  const int flags = ::fcntl(descriptor, F_GETFL);
  if (flags < 0 || ::fcntl(descriptor, F_SETFL, flags | O_DIRECT) != 0) return false;
  const auto count = uninterrupted([&] {
    return ::pread(descriptor, into.data(), round_up(into.size(), page_size()),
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
  const std::uint64_t resident = resident_bytes(source);
  const bool warm = resident >= size - size / 16;
  const bool cold = resident < size / 16;
  scratch_buffer memory;
  for (std::uint64_t done = 0; done < size; done += step) {
    const std::span<std::byte> block{memory.reserve(step), std::min(step, size - done)};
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

#endif  // MILLRACE_CORE_READ_THROUGH_HPP
