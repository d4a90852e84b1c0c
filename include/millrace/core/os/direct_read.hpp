// Reading from a disk straight into memory, past the page cache.
#ifndef MILLRACE_CORE_OS_DIRECT_READ_HPP
#define MILLRACE_CORE_OS_DIRECT_READ_HPP

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <new>
#include <span>

#include "millrace/core/machine.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/os/page_cache.hpp"

namespace millrace::inline v1::detail {

/// What disks ask of a direct read's offset, length and address.
inline constexpr std::size_t direct_alignment = 4096;

/// Memory that a disk may write to. A forked child does not inherit it, since on older kernels a
/// fork during a read can leave the parent without the data. Pages cost nothing until touched.
class direct_buffer {
 public:
  explicit direct_buffer(std::size_t bytes) : bytes_{bytes} {
    constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    address_ = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (address_ == MAP_FAILED) throw std::bad_alloc{};
    ::madvise(address_, bytes, MADV_DONTFORK);
    ::madvise(address_, bytes, MADV_HUGEPAGE);
  }
  direct_buffer(const direct_buffer&) = delete;
  direct_buffer& operator=(const direct_buffer&) = delete;
  ~direct_buffer() {
    if (owner_ == process_id()) ::munmap(address_, bytes_);
  }

  [[nodiscard]] std::byte* data() const noexcept { return static_cast<std::byte*>(address_); }

 private:
  void* address_;
  std::size_t bytes_;
  std::int64_t owner_ = process_id();
};

enum class direct_outcome : std::uint8_t { done, already_in_ram, refused };

/// Reads at least `needed` bytes into `room`, unless the page in their middle is in the page cache.
/// `offset` and `room` are aligned. Whatever goes wrong is `refused`, and left to a plain read.
inline direct_outcome read_directly(const file& opened, std::uint64_t offset,
                                    std::span<std::byte> room, std::size_t needed) noexcept {
  // A descriptor of its own, since the flags set below would affect every thread's reads.
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "/proc/self/fd/%d", opened.descriptor());
  const file own{::open(name.data(), O_RDONLY | O_CLOEXEC), {}};
  advise_exact_reads(own);
  if (reads_without_waiting(own, offset + needed / 2)) return direct_outcome::already_in_ram;
  if (errno != EAGAIN || ::fcntl(own.descriptor(), F_SETFL, O_DIRECT) != 0) {
    return direct_outcome::refused;
  }
  const auto count = uninterrupted([&] {
    return ::pread(own.descriptor(), room.data(), room.size(), static_cast<off_t>(offset));
  });
  return count >= static_cast<ssize_t>(needed) ? direct_outcome::done : direct_outcome::refused;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_DIRECT_READ_HPP
