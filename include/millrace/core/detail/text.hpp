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
  const char* const end = text.data() + text.size();
  std::from_chars_result parsed{};
  if constexpr (std::integral<Number>) {
    parsed = std::from_chars(text.data(), end, value, base);
  } else {
    parsed = std::from_chars(text.data(), end, value);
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

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_TEXT_HPP
