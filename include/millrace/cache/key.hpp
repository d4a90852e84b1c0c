// The name of a computation's result: everything that shapes it, and nothing else.
#ifndef MILLRACE_CACHE_KEY_HPP
#define MILLRACE_CACHE_KEY_HPP

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <map>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"

namespace millrace::inline v1 {
namespace detail {

struct key_access;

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
    std::array<char, 32> digits{};
    char* end = std::to_chars(digits.begin(), digits.end(), static_cast<double>(value)).ptr;
    const std::string text{digits.begin(), end};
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

}  // namespace detail

/// A computation's name and version, and its named inputs. Their order does not matter, and adding
/// a name again replaces its value.
class cache_key {
 public:
  /// Raise `version` whenever the computation changes its results.
  explicit cache_key(std::string name, int version = 1) : name_{std::move(name)} {
    settings_["(version)"] = detail::setting_text(version);
  }

  /// Adds a number, enum, text or `digest`, or a range of those. 1, 1.0, true and "1" all differ.
  template <class Value>
  cache_key& add(const std::string& name, const Value& value) & {
    files_.erase(name);
    settings_[name] = detail::setting_text(value);
    return *this;
  }

  cache_key& add_bytes(const std::string& name, std::span<const std::byte> bytes) & {
    return add(name, hash(bytes));
  }

  /// Adds what the file holds at the time of each use of the key. Its path and dates do not count.
  cache_key& add_file(const std::string& name, std::filesystem::path path) & {
    settings_.erase(name);
    files_[name] = std::move(path);
    return *this;
  }

  // On a temporary they return a value, so that a reference to the result cannot dangle.
  template <class Value>
  cache_key add(const std::string& name, const Value& value) && {
    return std::move(add(name, value));
  }
  cache_key add_bytes(const std::string& name, std::span<const std::byte> bytes) && {
    return std::move(add_bytes(name, bytes));
  }
  cache_key add_file(const std::string& name, std::filesystem::path path) && {
    return std::move(add_file(name, std::move(path)));
  }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  friend detail::key_access;

  std::string name_;
  std::map<std::string, std::string> settings_;
  std::map<std::string, std::filesystem::path> files_;
};

namespace detail {

struct key_access {
  static const auto& settings(const cache_key& key) noexcept { return key.settings_; }
  static const auto& files(const cache_key& key) noexcept { return key.files_; }
};

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CACHE_KEY_HPP
