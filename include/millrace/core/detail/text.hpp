// Text as bytes, its pieces, and the numbers that it spells.
#ifndef MILLRACE_CORE_DETAIL_TEXT_HPP
#define MILLRACE_CORE_DETAIL_TEXT_HPP

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace millrace::inline v1::detail {

inline std::span<const std::byte> bytes_of_text(std::string_view text) noexcept {
  return std::as_bytes(std::span{text});
}

inline std::string_view characters_of(std::span<const std::byte> bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::string_view before_zero_byte(std::string_view text) noexcept {
  return text.substr(0, text.find('\0'));
}

inline bool is_blank(std::string_view bytes) noexcept {
  return bytes.find_first_not_of('\0') == std::string_view::npos;
}

inline std::string_view without_outer_space(std::string_view text) noexcept {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(space)));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

inline std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return pieces;
}

/// The number that the whole of `text` spells, if it does and `Number` can hold it. `base` is for
/// integers only.
template <class Number>
std::optional<Number> parse_number(std::string_view text, [[maybe_unused]] int base = 10) noexcept {
  Number value{};
  const char* const first = text.data();
  const char* const end = first + text.size();
  std::from_chars_result parsed{};
  if constexpr (std::integral<Number>) {
    parsed = std::from_chars(first, end, value, base);
  } else {
    parsed = std::from_chars(first, end, value);
  }
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

/// The shortest text that reads back as `number`.
template <class Number>
std::string exact_text(Number number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

inline std::string ascii_lower_case(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// A spreadsheet's error value in any language, such as #DIV/0! or #NV, but no colour like #FFF.
inline bool is_error_value(std::string_view cell) {
  if (!cell.starts_with('#')) return false;
  const auto lacks = [&](std::string_view any) {
    return cell.find_first_of(any) == std::string_view::npos;
  };
  return cell.ends_with('!') || cell.ends_with('?') ||
         (lacks("abcdefghijklmnopqrstuvwxyz0123456789") &&
          cell.find_first_not_of("#ABCDEF") != std::string_view::npos);
}

/// What spreadsheets, databases and pandas write where they have no value.
inline bool marks_missing_value(std::string_view cell) {
  constexpr std::string_view marks[] = {"",     "na",  "n/a",  "#n/a", "nan", "null",
                                        "<na>", "\\n", "none", "-",    "?"};
  return std::count(std::begin(marks), std::end(marks), ascii_lower_case(cell)) != 0 ||
         is_error_value(cell);
}

/// The same for a label. "none" in lower case is left to be a class, such as of defects.
inline bool marks_missing_label(std::string_view cell) {
  return cell != "none" && marks_missing_value(cell);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_TEXT_HPP
