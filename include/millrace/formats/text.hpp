// The little text that binary formats hold: names, numbers and lines.
#ifndef MILLRACE_FORMATS_TEXT_HPP
#define MILLRACE_FORMATS_TEXT_HPP

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <system_error>
#include <vector>

namespace millrace::inline v1::detail {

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

/// The number that the whole of `text` spells, if it does and `Integer` can hold it.
template <std::integral Integer>
std::optional<Integer> parse_number(std::string_view text, int base = 10) noexcept {
  Integer value{};
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (problem != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_TEXT_HPP
