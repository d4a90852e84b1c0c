// Memory that is aligned for SIMD and, when large, backed by huge pages.
#ifndef MILLRACE_CORE_MEMORY_HPP
#define MILLRACE_CORE_MEMORY_HPP

#include <sys/mman.h>

#include <cstddef>
#include <limits>
#include <new>
#include <utility>

namespace millrace::inline v1 {
namespace detail {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

inline std::align_val_t alignment_for(std::size_t bytes) noexcept {
  return std::align_val_t{bytes >= huge_page ? huge_page : cache_line};
}

}  // namespace detail

/// Aligns to a cache line. From 2 MiB it asks for huge pages, since the first touch of small
/// pages costs several times as much as filling them.
template <class T>
struct aligned_allocator {
  using value_type = T;

  aligned_allocator() = default;
  template <class Other>
  aligned_allocator(const aligned_allocator<Other>& /*other*/) noexcept {}

  [[nodiscard]] T* allocate(std::size_t count) const {
    if (count > max_size()) throw std::bad_array_new_length{};
    const std::size_t bytes = count * sizeof(T);
    void* memory = ::operator new(bytes, detail::alignment_for(bytes));
    // Only advice: without it the memory is just as usable.
    if (bytes >= detail::huge_page) ::madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }

  void deallocate(T* memory, std::size_t count) const noexcept {
    ::operator delete(memory, detail::alignment_for(count * sizeof(T)));
  }

  static constexpr std::size_t max_size() noexcept {
    return static_cast<std::size_t>(std::numeric_limits<std::ptrdiff_t>::max()) / sizeof(T);
  }

  friend bool operator==(const aligned_allocator&, const aligned_allocator&) = default;
};

namespace detail {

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

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_MEMORY_HPP
