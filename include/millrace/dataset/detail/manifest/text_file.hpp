// Text as editors and spreadsheets save it, read as UTF-8 with plain line ends.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_TEXT_FILE_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_TEXT_FILE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/os/encoding.hpp"
#include "millrace/core/os/file.hpp"

namespace millrace::inline v1::detail {

/// The encoding that a byte-order mark at the start of `bytes` names, or else `otherwise`.
inline std::string marked_encoding(std::string_view bytes, const std::string& otherwise) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  return bytes.starts_with(byte_order_mark) || otherwise.empty() ? "UTF-8" : otherwise;
}

/// Ends every line with "\n" alone.
inline void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  char previous = '\0';
  for (const char letter : text) {
    if (letter != '\n' || previous != '\r') text[kept++] = letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  text.resize(kept);
}

/// `cure` ends the error for bytes that are not in `encoding`, which by default is UTF-8.
inline std::string read_text_file(const std::filesystem::path& path, const std::string& encoding,
                                  const char* cure) {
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
    if (bytes.starts_with("PAR1\x15")) {
      fail(errc::unsupported, path.native(),
           " is a Parquet file; read it with millrace.prepare in Python");
    }
    const std::string chosen = marked_encoding(bytes, encoding);
    decoded_text decoded = decode_text(std::move(bytes), chosen);
    text = std::move(decoded.utf8);
    unify_line_ends(text);
    const auto nul = std::find(text.begin(), text.end(), '\0');
    // The start may end inside a character, which the whole then holds.
    const bool is_bad = !decoded.is_whole && (size == source.size() || text.size() < size / 8);
    if (is_bad || nul != text.end()) {
      fail(errc::unsupported, path.native(), ", line ", std::count(text.begin(), nul, '\n') + 1,
           ": it is not text in ", chosen, nul != text.end() ? ", since it has a NUL byte; " : "; ",
           cure);
    }
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.ends_with('\x1A')) text.pop_back();  // The end-of-file mark of DOS.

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
