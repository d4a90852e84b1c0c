// The pages behind allocated memory, whose first use costs a fault for each.
#ifndef MILLRACE_CORE_OS_PAGES_HPP
#define MILLRACE_CORE_OS_PAGES_HPP

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

#include "millrace/core/machine.hpp"
#include "millrace/core/os/machine.hpp"

namespace millrace::inline v1::detail {

inline std::byte* page_of(std::byte* address) noexcept {
  return address - reinterpret_cast<std::uintptr_t>(address) % page_size();
}

/// Whether the system has yet to supply the page at `address`.
inline bool is_fresh(std::byte* address) noexcept {
  unsigned char flags = 0;
  return ::mincore(page_of(address), 1, &flags) == 0 && (flags & 1U) == 0;
}

/// Has the system supply a range's pages in one call. Their contents do not change.
inline void supply_pages(std::byte* first, std::size_t bytes) noexcept {
  constexpr int populate_write = 23;  // MADV_POPULATE_WRITE. Linux before 5.14 just refuses it.
  std::byte* const page = page_of(first);
  ::madvise(page, static_cast<std::size_t>(first - page) + bytes, populate_write);
}

/// Only advice: without huge pages the memory is just as usable.
inline void advise_huge_pages(void* memory, std::size_t bytes) noexcept {
  ::madvise(memory, bytes, MADV_HUGEPAGE);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_PAGES_HPP
