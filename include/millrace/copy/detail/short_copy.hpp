// Copies that are over in less time than a call takes.
#ifndef MILLRACE_COPY_DETAIL_SHORT_COPY_HPP
#define MILLRACE_COPY_DETAIL_SHORT_COPY_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// Copies from `Half` to twice `Half` bytes as two blocks that may overlap, reading both first.
template <std::size_t Half>
[[gnu::always_inline]] inline void copy_ends(void* dst, const void* src,
                                             std::size_t bytes) noexcept {
  using lane = std::uint8_t __attribute__((vector_size(16)));
  // Hides the objects' sizes, or g++ warns about branches that a caller's length never takes.
  asm("" : "+r"(dst), "+r"(src));
  const auto offset = [&](std::size_t i) {
    return 16 * i + (16 * i < Half ? 0 : bytes - 2 * Half);
  };
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    const std::array lanes{load_unaligned<lane>(static_cast<const std::byte*>(src) + offset(I))...};
    (store_unaligned(static_cast<std::byte*>(dst) + offset(I), lanes[I]), ...);
  }(std::make_index_sequence<2 * Half / 16>{});
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COPY_DETAIL_SHORT_COPY_HPP
