// Copies that are over in less time than a call takes.
#ifndef MILLRACE_COPY_DETAIL_SHORT_COPY_HPP
#define MILLRACE_COPY_DETAIL_SHORT_COPY_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// Copies from `Half` to twice `Half` bytes as two blocks that may overlap, reading both first.
template <std::size_t Half>
[[gnu::always_inline]] inline void copy_ends(void* dst, const void* src,
                                             std::size_t bytes) noexcept {
  constexpr std::size_t width = std::min<std::size_t>(Half, 16);
  using vector = std::uint8_t __attribute__((vector_size(16)));
  using word = std::conditional_t<Half == 8, std::uint64_t, std::uint32_t>;
  using lane = std::conditional_t<width == 16, vector, word>;
  // Hides the objects' sizes, or g++ warns about branches that a caller's length never takes.
  asm("" : "+r"(dst), "+r"(src));
  const auto offset = [&](std::size_t i) {
    return width * i + (width * i < Half ? 0 : bytes - 2 * Half);
  };
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    const std::array lanes{load_unaligned<lane>(static_cast<const std::byte*>(src) + offset(I))...};
    (store_unaligned(static_cast<std::byte*>(dst) + offset(I), lanes[I]), ...);
  }(std::make_index_sequence<2 * Half / width>{});
}

/// As `memmove`, for up to 64 bytes. Beyond that the C library's wider vectors win.
[[gnu::always_inline]] inline void copy_short(void* dst, const void* src,
                                              std::size_t bytes) noexcept {
  if (bytes >= 16)
    return bytes >= 32 ? copy_ends<32>(dst, src, bytes) : copy_ends<16>(dst, src, bytes);
  if (bytes >= 4) return bytes >= 8 ? copy_ends<8>(dst, src, bytes) : copy_ends<4>(dst, src, bytes);
  if (bytes == 0) return;
  auto* const to = static_cast<std::byte*>(dst);
  const auto* const from = static_cast<const std::byte*>(src);
  const std::array picked{from[0], from[bytes / 2], from[bytes - 1]};
  to[0] = picked[0];
  to[bytes / 2] = picked[1];
  to[bytes - 1] = picked[2];
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COPY_DETAIL_SHORT_COPY_HPP
