// Memory beside an inaccessible page, so that a stray read or write crashes the test.
#ifndef MILLRACE_TESTS_SUPPORT_GUARDED_HPP
#define MILLRACE_TESTS_SUPPORT_GUARDED_HPP

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/os/machine.hpp"

namespace test {

enum class guard { before, after };

/// `count` zeroed values that touch the guard page on one side.
template <class T>
class guarded {
 public:
  guarded(std::size_t count, guard side) {
    const std::size_t page = millrace::detail::page_size();
    const std::size_t usable = millrace::detail::round_up(count * sizeof(T), page);
    bytes_ = usable + 2 * page;
    pages_ = ::mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages_ == MAP_FAILED) throw std::bad_alloc{};
    std::byte* first = static_cast<std::byte*>(pages_) + page;
    ::mprotect(first, usable, PROT_READ | PROT_WRITE);
    if (side == guard::after) first += usable - count * sizeof(T);
    values_ = {reinterpret_cast<T*>(first), count};
  }
  guarded(const guarded&) = delete;
  guarded& operator=(const guarded&) = delete;
  ~guarded() { ::munmap(pages_, bytes_); }

  [[nodiscard]] T* data() const { return values_.data(); }
  [[nodiscard]] std::span<T> values() const { return values_; }

 private:
  void* pages_;
  std::size_t bytes_;
  std::span<T> values_;
};

}  // namespace test

#endif  // MILLRACE_TESTS_SUPPORT_GUARDED_HPP
