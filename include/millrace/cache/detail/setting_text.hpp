// The settings of a key as text.
#ifndef MILLRACE_CACHE_DETAIL_SETTING_TEXT_HPP
#define MILLRACE_CACHE_DETAIL_SETTING_TEXT_HPP

#include <concepts>
#include <filesystem>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/hash.hpp"

namespace millrace::inline v1::detail {

/// `text` in double quotes, on one line. Different texts stay different.
inline std::string quote(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') quoted += '\\';
    quoted += letter == '\n' ? 'n' : letter;
  }
  return quoted + '"';
}

/// A setting as a person would write it. Unequal values and unlike types never read the same.
template <class Value>
std::string setting_text(const Value& value) {
  if constexpr (std::same_as<Value, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_enum_v<Value>) {
    return setting_text(static_cast<std::underlying_type_t<Value>>(value));
  } else if constexpr (std::integral<Value>) {
    return std::to_string(value);
  } else if constexpr (std::floating_point<Value>) {
    const std::string text = exact_text(static_cast<double>(value));
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  } else if constexpr (std::convertible_to<const Value&, std::string_view>) {
    return quote(value);
  } else if constexpr (std::same_as<Value, digest>) {
    return "#" + value.hex();
  } else {
    constexpr bool is_list =
        std::ranges::input_range<Value> && !std::same_as<Value, std::filesystem::path>;
    static_assert(is_list,
                  "a setting is a number, enum, text or digest, or a range of those; "
                  "for contents use add_bytes or add_file");
    std::string text;
    if constexpr (is_list) {
      for (const auto& element : value) text += (text.empty() ? "" : ", ") + setting_text(element);
    }
    return "[" + text + "]";
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_SETTING_TEXT_HPP
