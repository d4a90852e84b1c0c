// How a cache names its files, which is also how it tells them from anyone else's.
#ifndef MILLRACE_CACHE_DETAIL_ENTRY_NAME_HPP
#define MILLRACE_CACHE_DETAIL_ENTRY_NAME_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/core/hash.hpp"

namespace millrace::inline v1::detail {

/// The one folder that a cache makes inside the folder that it is given.
inline constexpr std::string_view cache_subfolder = "millrace-cache-v1";

/// With a number after it, the name of a level of the `pack_index`, which is no entry.
inline constexpr std::string_view pack_index_prefix = "index.";

enum class entry_kind {
  bytes,   ///< A value, then its digest.
  file,    ///< A computation's own file, untouched.
  mill,    ///< The same, from a computation whose name ends in ".mill".
  seal,    ///< The stamp and digest of the file with the same stem.
  pack,    ///< Many small values.
  blocks,  ///< A sparse file with parts of a remote one.
};

/// The file name `LABEL-ID.KIND`.
struct entry_name {
  static constexpr std::array<std::string_view, 6> extensions{".bytes", ".file", ".mill",
                                                              ".seal",  ".pack", ".blocks"};
  std::string label;
  digest id;
  entry_kind kind = entry_kind::bytes;

  [[nodiscard]] entry_name as(entry_kind other) const { return {label, id, other}; }

  [[nodiscard]] std::string text() const {
    return label + "-" + id.hex() + std::string{extensions[static_cast<std::size_t>(kind)]};
  }

  /// Any computation's name, made safe for a file name.
  static std::string label_for(std::string_view name) {
    std::string label{name.substr(0, std::min<std::size_t>(name.find('.'), 40))};
    const auto is_unsafe = [](char c) {
      return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '-';
    };
    std::replace_if(label.begin(), label.end(), is_unsafe, '_');
    return label;
  }

  /// Nothing, unless `text()` could have returned `name`.
  static std::optional<entry_name> parse(std::string_view name) {
    const std::size_t dot = name.find('.');
    if (dot == std::string_view::npos || dot < 33) return std::nullopt;
    const auto* const extension = std::find(extensions.begin(), extensions.end(), name.substr(dot));
    if (extension == extensions.end()) return std::nullopt;
    const auto half = [&](std::size_t at) {
      return parse_number<std::uint64_t>(name.substr(at, 16), 16).value_or(0);
    };
    const entry_name parsed{label_for(name.substr(0, dot - 33)),
                            {half(dot - 32), half(dot - 16)},
                            static_cast<entry_kind>(extension - extensions.begin())};
    return parsed.text() == name ? std::optional{parsed} : std::nullopt;
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_ENTRY_NAME_HPP
