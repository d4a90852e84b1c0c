// The name of a computation's result: everything that shapes it, and nothing else.
#ifndef MILLRACE_CACHE_KEY_HPP
#define MILLRACE_CACHE_KEY_HPP

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "millrace/cache/detail/setting_text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"

namespace millrace::inline v1 {
namespace detail {

struct key_access;

}  // namespace detail

/// A computation's name and version, and its named inputs. Their order does not matter, and adding
/// a name again replaces its value.
class cache_key {
 public:
  /// Raise `version` whenever the computation changes its results.
  explicit cache_key(std::string name, int version = 1);

  /// Adds a number, enum, text or `digest`, or a range of those. 1, 1.0, true and "1" all differ.
  template <class Value>
  cache_key& add(const std::string& name, const Value& value) & {
    return set(name, detail::setting_text(value));
  }

  cache_key& add_bytes(const std::string& name, std::span<const std::byte> bytes) & {
    return add(name, hash(bytes));
  }

  /// Adds what the file holds at the time of each use of the key. Its path and dates do not count.
  cache_key& add_file(const std::string& name, std::filesystem::path path) &;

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

  cache_key& set(const std::string& name, std::string text);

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
