// Text as editors and spreadsheets save it, read as UTF-8 with plain line ends.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_TEXT_FILE_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_TEXT_FILE_HPP

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "millrace/core/error.hpp"
#include "millrace/core/os/file.hpp"

namespace millrace::inline v1::detail {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

inline void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const unsigned tail = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  text += static_cast<char>((0xFF80U >> tail) | (code >> (6 * tail)));
  for (unsigned i = tail; i-- > 0;) text += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3FU));
}

/// Whether each lead byte has its continuation bytes, which text in other encodings soon fails.
inline bool looks_like_utf8(std::string_view text) {
  int owed = 0;
  for (const char letter : text) {
    const int ones = std::countl_one(static_cast<std::uint8_t>(letter));
    if ((ones == 1) != (owed > 0) || ones > 4) return false;
    owed = ones == 1 ? owed - 1 : std::max(ones - 1, 0);
  }
  return owed == 0;
}

inline std::string from_windows_1252(std::string_view bytes) {
  // It differs from Latin-1 only from 0x80 to 0x9F.
  constexpr std::u16string_view differences = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
  static_assert(differences.size() == 32);
  std::string text;
  for (const char letter : bytes) {
    const char32_t code = static_cast<std::uint8_t>(letter);
    append_utf8(text, code >= 0x80 && code < 0xA0 ? differences[code - 0x80] : code);
  }
  return text;
}

inline std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    const auto byte = [&](bool second) { return static_cast<std::uint8_t>(bytes[at + second]); };
    return byte(!big_endian) * 256U + byte(big_endian);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >= 0xD800 && code < 0xDC00 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(at) & 0x3FFU);
    }
    append_utf8(text, code);
  }
  return text;
}

inline std::string to_utf8(std::string bytes) {
  const bool little = bytes.starts_with("\xFF\xFE") || (bytes.size() > 1 && bytes[1] == '\0');
  const bool big = bytes.starts_with("\xFE\xFF") || bytes.starts_with('\0');
  if (little || big) return from_utf16(bytes, big);
  return looks_like_utf8(bytes) ? std::move(bytes) : from_windows_1252(bytes);
}

/// Reads UTF-8, UTF-16 or Windows-1252. Every line of the result ends in "\n" alone.
inline std::string read_text_file(const std::filesystem::path& path) {
  const file source{path};
  // A look at the start comes first, since a wrong file may be an archive of many gigabytes.
  std::string text;
  for (const std::uint64_t size : {std::min<std::uint64_t>(source.size(), 4096), source.size()}) {
    std::string bytes(size, '\0');
    bytes.resize(source.read_up_to(0, std::as_writable_bytes(std::span{bytes})));
    if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
      fail(errc::unsupported, path.native(),
           " is a workbook or a zip archive; save it as CSV, or unpack it");
    }
    text = to_utf8(std::move(bytes));
    if (const auto nul = std::find(text.begin(), text.end(), '\0'); nul != text.end()) {
      fail(errc::unsupported, path.native(), " is not text in UTF-8, UTF-16 or Windows-1252: line ",
           std::count(text.begin(), nul, '\n') + 1, " has a NUL byte");
    }
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.ends_with('\x1A')) text.pop_back();  // The end-of-file mark of DOS.

  std::size_t kept = 0;
  char previous = '\0';
  for (const char letter : text) {
    if (letter != '\n' || previous != '\r') text[kept++] = letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  text.resize(kept);
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

/// `text` without the blanks around it, which include those that only Unicode has.
inline std::string_view without_padding(std::string_view text) {
  constexpr std::string_view blanks[] = {" ", "\t", "\u00A0", "\u200B", "\u3000", byte_order_mark};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MANIFEST_TEXT_FILE_HPP
