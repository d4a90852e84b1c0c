#include "support/allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace {

std::atomic<std::size_t> allocation_count{0};
std::atomic<std::size_t> live_bytes{0};
std::atomic<std::size_t> peak_bytes{0};

void* counted(std::size_t bytes, std::size_t alignment) noexcept {
  allocation_count.fetch_add(1, std::memory_order_relaxed);
  void* memory = nullptr;
  const int failure = ::posix_memalign(&memory, std::max(alignment, alignof(std::max_align_t)),
                                       std::max<std::size_t>(bytes, 1));
  if (failure != 0) return nullptr;
  const std::size_t live = live_bytes += ::malloc_usable_size(memory);
  std::size_t peak = peak_bytes;
  while (peak < live && !peak_bytes.compare_exchange_weak(peak, live)) {
  }
  return memory;
}

void release(void* memory) noexcept {
  live_bytes -= ::malloc_usable_size(memory);
  std::free(memory);
}

}  // namespace

std::size_t test::allocations() noexcept { return allocation_count.load(); }

std::size_t test::allocated_bytes() noexcept { return live_bytes.load(); }

std::size_t test::take_peak_bytes() noexcept { return peak_bytes.exchange(live_bytes); }

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  if (void* memory = counted(bytes, static_cast<std::size_t>(alignment))) return memory;
  throw std::bad_alloc{};
}
void* operator new(std::size_t bytes) { return operator new(bytes, std::align_val_t{1}); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return counted(bytes, 1); }
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, std::size_t) noexcept { release(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { release(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { release(memory); }
