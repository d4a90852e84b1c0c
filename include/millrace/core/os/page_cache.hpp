// Asking and advising the system about which parts of a file are in RAM.
#ifndef MILLRACE_CORE_OS_PAGE_CACHE_HPP
#define MILLRACE_CORE_OS_PAGE_CACHE_HPP

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/machine.hpp"
#include "millrace/core/os/unique_number.hpp"
#include "millrace/core/random.hpp"

namespace millrace::inline v1::detail {

/// Linux cuts a request to read ahead down to the device's window, which may be this small.
inline constexpr std::size_t advice_step = std::size_t{128} << 10U;

/// Starts reading a range into the page cache, and does not wait for it.
inline void advise_needed(const file& opened, std::uint64_t offset, std::size_t length) noexcept {
  for (std::size_t done = 0; done < length; done += advice_step) {
    ::posix_fadvise(opened.descriptor(), static_cast<off_t>(offset + done),
                    static_cast<off_t>(std::min(advice_step, length - done)), POSIX_FADV_WILLNEED);
  }
}

/// The same for a part of a mapping.
inline void advise_needed(std::span<const std::byte> bytes) noexcept {
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(bytes.data()) % page_size();
  auto* const first_page = const_cast<std::byte*>(bytes.data() - lead);
  const std::size_t length = lead + bytes.size();
  for (std::size_t done = 0; done < length; done += advice_step) {
    ::madvise(first_page + done, std::min(advice_step, length - done), MADV_WILLNEED);
  }
}

/// Stops the system from reading more through this descriptor than it is asked for.
inline void advise_exact_reads(const file& opened) noexcept {
  ::posix_fadvise(opened.descriptor(), 0, 0, POSIX_FADV_RANDOM);
}

/// Drops the file's pages from RAM, but for those that some process has mapped.
inline void drop_pages(const file& opened) noexcept {
  ::fdatasync(opened.descriptor());  // Pages that are not yet on the disk would stay.
  ::posix_fadvise(opened.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
}

/// Grows whenever this process, or with `RUSAGE_THREAD` this thread, has to go to a disk.
inline std::int64_t disk_activity(int who = RUSAGE_SELF) noexcept {
  rusage usage{};
  ::getrusage(who, &usage);
  return usage.ru_inblock + usage.ru_majflt;
}

/// How many of `pages` pages from `first` on the system says are in RAM.
inline std::size_t count_resident_pages(const file& opened, std::size_t first, std::size_t pages) {
  const std::size_t length = pages * page_size();
  std::vector<unsigned char> flags(pages);
  void* const address = ::mmap(nullptr, length, PROT_READ, MAP_SHARED, opened.descriptor(),
                               static_cast<off_t>(first * page_size()));
  if (address == MAP_FAILED) fail_on_file("map", opened.path());
  const int cause = ::mincore(address, length, flags.data()) == 0 ? 0 : errno;
  ::munmap(address, length);
  if (cause != 0) fail_on_file("examine", opened.path(), cause);
  return static_cast<std::size_t>(
      std::count_if(flags.begin(), flags.end(), [](unsigned flag) { return (flag & 1U) != 0; }));
}

/// Whether the byte at `offset` is in RAM. If not, `errno` is EAGAIN and its page starts to load.
inline bool reads_without_waiting(const file& opened, std::uint64_t offset) noexcept {
  std::byte byte{};
  const iovec into{&byte, 1};
  const std::int64_t before = disk_activity(RUSAGE_THREAD);
  const auto count =
      ::preadv2(opened.descriptor(), &into, 1, static_cast<off_t>(offset), RWF_NOWAIT);
  if (count < 0) return false;
  // Linux 5.9 and 5.10 may give 0 for a miss (preadv2(2)), and a fast disk may answer in time.
  if (count > 0 && disk_activity(RUSAGE_THREAD) == before) return true;
  errno = EAGAIN;
  return false;
}

/// Estimates the pages in RAM from reads that refuse to wait, one in each stretch of the file.
/// A miss starts to load its page, so each call picks other pages.
inline std::size_t sample_resident_pages(const file& opened, std::size_t pages) {
  const std::size_t samples = std::min<std::size_t>(pages, 256);
  random_stream random{unique_number()};
  advise_exact_reads(opened);
  std::size_t resident = 0;
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const std::size_t first = sample * pages / samples;
    const std::size_t stretch = (sample + 1) * pages / samples - first;
    if (reads_without_waiting(opened, (first + random.below(stretch)) * page_size()))
      resident += stretch;
  }
  return resident;
}

/// The bytes of the file that are in RAM.
inline std::uint64_t resident_bytes(const file& opened) {
  constexpr std::size_t step = std::size_t{1} << 18U;  // Pages at a time, to bound the memory.
  const std::uint64_t size = opened.size();
  const std::size_t pages = ceil_div(size, page_size());
  std::size_t resident = 0;
  // To a user who neither owns the file nor may write it, Linux calls every page resident, even
  // one far past the end.
  if (count_resident_pages(opened, pages + step, 1) != 0) {
    resident = sample_resident_pages(opened, pages);
  } else {
    for (std::size_t first = 0; first < pages; first += step) {
      resident += count_resident_pages(opened, first, std::min(step, pages - first));
    }
  }
  return std::min<std::uint64_t>(size, resident * page_size());
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_PAGE_CACHE_HPP
