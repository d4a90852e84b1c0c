// Unpacking gzip of any size in bounded memory.
#ifndef MILLRACE_FORMATS_DETAIL_GZIP_UNPACK_HPP
#define MILLRACE_FORMATS_DETAIL_GZIP_UNPACK_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/formats/detail/gzip/inflate.hpp"
#include "millrace/formats/detail/scanner.hpp"
#include "millrace/image/detail/crc32.hpp"

namespace millrace::inline v1::detail::gzip {

inline constexpr std::string_view magic = "\x1f\x8b\x08";

/// Gzip data, and where it lies, for messages.
struct stream {
  std::span<const std::byte> bytes;
  std::string_view file_name;
  std::uint64_t file_offset = 0;

  template <class... Parts>
  [[noreturn]] void refuse(errc code, std::size_t at, const Parts&... cause) const {
    fail_at(code, file_name, file_offset + at, cause...);
  }

  [[nodiscard]] std::string_view text(std::size_t at, std::size_t count) const {
    if (!lies_within(at, count, bytes.size())) {
      refuse(errc::corrupt, std::min(at, bytes.size()), "the gzip data is cut short");
    }
    return characters_of(bytes.subspan(at, count));
  }

  template <class T>
  [[nodiscard]] T value(std::size_t at) const {
    return load_unaligned<T>(text(at, sizeof(T)).data());
  }
};

/// Real datasets shrink 1 to 10 times; a file made to exhaust a disk, about 1000 times.
constexpr std::uint64_t default_limit(std::uint64_t packed_bytes) noexcept {
  return std::max(std::uint64_t{128} << 20U, 20 * packed_bytes);
}

/// Where the deflate data of the member at `at` starts.
inline std::size_t skip_header(const stream& packed, std::size_t at) {
  enum : unsigned { has_checksum = 2, has_extra = 4, has_name = 8, has_comment = 16 };
  if (packed.text(at, magic.size()) != magic) {
    packed.refuse(errc::corrupt, at, "what should be a gzip header is not");
  }
  const unsigned flags = packed.value<std::uint8_t>(at + magic.size());
  at += 10;
  if ((flags & has_extra) != 0) at += 2U + packed.value<std::uint16_t>(at);
  for (const unsigned text : {has_name, has_comment}) {
    while ((flags & text) != 0 && packed.value<char>(at++) != '\0') continue;
  }
  return (flags & has_checksum) != 0 ? at + 2 : at;
}

/// Passes the contents of all members to `sink` in pieces, each with the count of packed bytes
/// used so far. Checksums come last, so discard the pieces if this throws.
inline void unpack(const stream& packed, std::optional<std::uint64_t> chosen_limit,
                   function_ref<void(std::span<const std::byte>, std::size_t)> sink) {
  const std::uint64_t limit = chosen_limit.value_or(default_limit(packed.bytes.size()));
  std::uint64_t total = 0;
  std::size_t at = 0;
  do {
    at = std::min(skip_header(packed, at), packed.bytes.size());
    inflater deflated{packed.bytes.subspan(at)};
    const std::uint64_t total_before = total;
    std::uint32_t checksum = 0;
    while (!deflated.finished()) {
      const auto piece = deflated.next_piece();
      const std::size_t reached = at + deflated.used();
      if (!piece) packed.refuse(errc::corrupt, reached, "the gzip data is cut short or damaged");
      total += piece->size();
      if (total > limit) {
        packed.refuse(errc::limit_exceeded, reached, "the gzip data expands past the limit of ",
                      limit, " bytes; unpack it with gunzip, or raise `max_unpacked_bytes`");
      }
      checksum = crc32(*piece, checksum);
      sink(*piece, reached);
    }
    at += deflated.used();
    if (packed.value<std::uint32_t>(at + 4) != static_cast<std::uint32_t>(total - total_before) ||
        packed.value<std::uint32_t>(at) != checksum) {
      packed.refuse(errc::corrupt, at, "the gzip data fails its checksum");
    }
    at += 8;
  } while (!is_blank(characters_of(packed.bytes.subspan(at))));  // Tapes pad with zeros.
}

}  // namespace millrace::inline v1::detail::gzip

#endif  // MILLRACE_FORMATS_DETAIL_GZIP_UNPACK_HPP
