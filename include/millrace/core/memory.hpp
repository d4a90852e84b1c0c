// Memory that is aligned for SIMD and, when large, backed by huge pages.
#ifndef MILLRACE_CORE_MEMORY_HPP
#define MILLRACE_CORE_MEMORY_HPP

#include <cstddef>
#include <limits>
#include <new>

namespace millrace::inline v1 {
namespace detail {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

inline std::align_val_t alignment_for(std::size_t bytes) noexcept {
  return std::align_val_t{bytes >= huge_page ? huge_page : cache_line};
}

void* allocate_aligned(std::size_t bytes);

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
    return static_cast<T*>(detail::allocate_aligned(count * sizeof(T)));
  }

  void deallocate(T* memory, std::size_t count) const noexcept {
    ::operator delete(memory, detail::alignment_for(count * sizeof(T)));
  }

  static constexpr std::size_t max_size() noexcept {
    return static_cast<std::size_t>(std::numeric_limits<std::ptrdiff_t>::max()) / sizeof(T);
  }

  friend bool operator==(const aligned_allocator&, const aligned_allocator&) = default;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_MEMORY_HPP
