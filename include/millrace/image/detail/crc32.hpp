// The CRC-32 of PNG and gzip.
#ifndef MILLRACE_IMAGE_DETAIL_CRC32_HPP
#define MILLRACE_IMAGE_DETAIL_CRC32_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// Table k gives the effect of a byte that k more bytes follow.
inline constexpr auto crc32_tables = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0xEDB88320U);
      table[byte] = crc;
    }
  }
  return tables;
}();

/// `previous` is the CRC of the bytes before these, if they arrive in pieces.
inline std::uint32_t crc32(std::span<const std::byte> bytes, std::uint32_t previous = 0) noexcept {
  std::uint32_t crc = ~previous;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    const std::uint64_t word = load_unaligned<std::uint64_t>(bytes.data()) ^ crc;
    crc = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i) crc ^= crc32_tables[7 - i][(word >> (8 * i)) & 0xFFU];
  }
  for (const std::byte byte : bytes) {
    crc = (crc >> 8U) ^ crc32_tables[0][(crc ^ std::to_integer<std::uint32_t>(byte)) & 0xFFU];
  }
  return ~crc;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_CRC32_HPP
