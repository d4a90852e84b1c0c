// Rounding of sizes, and little-endian values at any alignment.
#ifndef MILLRACE_CORE_DETAIL_ARITHMETIC_HPP
#define MILLRACE_CORE_DETAIL_ARITHMETIC_HPP

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace millrace::inline v1::detail {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8,
              "Millrace needs a little-endian, 64-bit platform");

constexpr std::size_t ceil_div(std::size_t value, std::size_t divisor) noexcept {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) noexcept {
  return ceil_div(value, multiple) * multiple;
}

template <class T>
  requires std::is_trivially_copyable_v<T>
T load_unaligned(const void* from) noexcept {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
  requires std::is_trivially_copyable_v<T>
void store_unaligned(void* to, const T& value) noexcept {
  std::memcpy(to, &value, sizeof value);
}

/// Whether `length` bytes at `offset` lie within `size` bytes. It cannot overflow.
constexpr bool lies_within(std::uint64_t offset, std::uint64_t length,
                           std::uint64_t size) noexcept {
  return offset <= size && length <= size - offset;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_ARITHMETIC_HPP
