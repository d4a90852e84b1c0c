// Working memory that is kept from one call to the next.
#ifndef MILLRACE_CORE_DETAIL_SCRATCH_HPP
#define MILLRACE_CORE_DETAIL_SCRATCH_HPP

#include <cstddef>
#include <utility>

#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// Aligned, uninitialised working memory that grows and never shrinks.
class scratch_buffer {
 public:
  scratch_buffer() = default;
  scratch_buffer(scratch_buffer&& other) noexcept
      : data_{std::exchange(other.data_, nullptr)}, capacity_{std::exchange(other.capacity_, 0)} {}
  scratch_buffer& operator=(scratch_buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  scratch_buffer(const scratch_buffer&) = delete;
  scratch_buffer& operator=(const scratch_buffer&) = delete;
  ~scratch_buffer() { aligned_allocator<std::byte>{}.deallocate(data_, capacity_); }

  /// Room for `count` values. Growing loses the contents and invalidates earlier pointers.
  template <class T = std::byte>
  T* reserve(std::size_t count) {
    if (count > capacity_ / sizeof(T)) {
      scratch_buffer larger;
      larger.data_ = reinterpret_cast<std::byte*>(aligned_allocator<T>{}.allocate(count));
      larger.capacity_ = count * sizeof(T);
      *this = std::move(larger);
    }
    return reinterpret_cast<T*>(data_);
  }

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

 private:
  std::byte* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// Borrows the calling thread's scratch buffer for a scope, so that `const` calls need neither a
/// lock nor an allocation. Each `Purpose` has its own; a re-entrant borrower gets an empty one.
template <class Purpose>
class thread_scratch : public scratch_buffer {
 public:
  thread_scratch() noexcept : scratch_buffer{std::move(kept())} {}
  thread_scratch(const thread_scratch&) = delete;
  thread_scratch& operator=(const thread_scratch&) = delete;
  ~thread_scratch() { kept() = std::move(*this); }

 private:
  static scratch_buffer& kept() noexcept {
    thread_local scratch_buffer buffer;
    return buffer;
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_SCRATCH_HPP
