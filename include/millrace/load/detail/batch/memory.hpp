// A batch's memory: buffers for tensors, and an arena for values whose size varies.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_MEMORY_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_MEMORY_HPP

#include <atomic>
#include <cstddef>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// Returns memory to the caller's resource, or to our own allocator if there is none.
struct free_batch_buffer {
  std::pmr::memory_resource* resource;
  std::size_t bytes;

  void operator()(std::byte* memory) const {
    if (resource == nullptr) return aligned_allocator<std::byte>{}.deallocate(memory, bytes);
    resource->deallocate(memory, bytes, cache_line);
  }
};

using batch_buffer = std::unique_ptr<std::byte, free_batch_buffer>;

/// Null if `bytes` is 0.
inline batch_buffer allocate_batch_buffer(std::size_t bytes, std::pmr::memory_resource* resource) {
  if (bytes == 0) return {};
  void* const memory = resource == nullptr ? aligned_allocator<std::byte>{}.allocate(bytes)
                                           : resource->allocate(bytes, cache_line);
  return {static_cast<std::byte*>(memory), {resource, bytes}};
}

/// A bump allocator that many threads share. What does not fit in its block is allocated
/// separately, and `clear` then grows the block for the next batch.
class value_arena {
 public:
  /// Aligned to 16 bytes, and valid until `clear`.
  std::byte* allocate(std::size_t bytes) {
    const std::size_t taken = round_up(bytes, 16);
    const std::size_t offset = used_.fetch_add(taken, std::memory_order_relaxed);
    if (offset + taken <= block_.capacity()) return block_.reserve(0) + offset;
    const std::scoped_lock lock{spill_mutex_};
    return spilled_.emplace_back().reserve(bytes);
  }

  /// Must not run while another thread allocates.
  void clear() {
    const std::size_t used = used_.exchange(0, std::memory_order_relaxed);
    if (used > block_.capacity()) block_.reserve(2 * used);
    spilled_.clear();
  }

 private:
  scratch_buffer block_;
  std::atomic<std::size_t> used_{0};
  std::mutex spill_mutex_;
  std::vector<scratch_buffer> spilled_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_MEMORY_HPP
