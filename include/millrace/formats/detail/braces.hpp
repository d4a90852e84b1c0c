// The notation that names a run of shards, as a shell and webdataset read it: train-{000..146}.tar.
#ifndef MILLRACE_FORMATS_DETAIL_BRACES_HPP
#define MILLRACE_FORMATS_DETAIL_BRACES_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/url.hpp"

namespace millrace::inline v1::detail {

inline constexpr std::size_t max_brace_names = 1'000'000;

class brace_expander {
 public:
  using names = std::vector<std::string>;

  explicit brace_expander(std::string_view pattern) noexcept : pattern_{pattern} {}

  /// Each part between `::`, expanded in turn.
  [[nodiscard]] names all() const {
    names found;
    for (std::size_t start = 0; start <= pattern_.size();) {
      const std::size_t end = end_of_part(start);
      append(found, expand(pattern_.substr(start, end - start), 0));
      start = end + 2;
    }
    return found;
  }

 private:
  static constexpr int max_depth = 16;

  /// The next `::` that is not in the IPv6 address of a URL such as http://[::1]/a.
  [[nodiscard]] std::size_t end_of_part(std::size_t start) const noexcept {
    const std::size_t end = pattern_.find("::", start);
    const std::size_t address = pattern_.find("://[", start);
    return std::min(address < end ? pattern_.find("::", pattern_.find(']', address)) : end,
                    pattern_.size());
  }

  /// For messages.
  [[nodiscard]] std::string shown() const {
    const std::size_t end = end_of_part(0);
    return without_secrets(pattern_.substr(0, end)) + (end < pattern_.size() ? "::..." : "");
  }

  void check_count(std::size_t count) const {
    if (count > max_brace_names)
      fail(errc::limit_exceeded, shown(), " names more than ", max_brace_names, " files");
  }

  void append(names& to, const names& more) const {
    check_count(to.size() + more.size());
    to.insert(to.end(), more.begin(), more.end());
  }

  /// The first `stop` in `text` that is inside no braces.
  static std::size_t find_outside(std::string_view text, char stop) noexcept {
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (depth == 0 && text[at] == stop) return at;
      depth += int{text[at] == '{'} - int{text[at] == '}' && depth > 0};
    }
    return std::string_view::npos;
  }

  /// Braces that hold neither a range nor a list stand for themselves.
  [[nodiscard]] names expand(std::string_view text, int depth) const {
    if (depth > max_depth)
      fail(errc::limit_exceeded, shown(), " nests braces over ", max_depth, " deep");
    names found(1);
    std::size_t used = 0;
    for (std::size_t open = text.find('{'); open != std::string_view::npos;
         open = text.find('{', std::max(open + 1, used))) {
      const std::size_t length = find_outside(text.substr(open + 1), '}');
      if (length == std::string_view::npos) continue;
      const names choices = choices_in(text.substr(open + 1, length), depth);
      if (choices.empty()) continue;
      check_count(found.size() * choices.size());
      names longer;
      for (const std::string& name : found) {
        for (const std::string& choice : choices)
          longer.emplace_back(name).append(text, used, open - used).append(choice);
      }
      found = std::move(longer);
      used = open + length + 2;
    }
    for (std::string& name : found) name += text.substr(used);
    return found;
  }

  [[nodiscard]] names choices_in(std::string_view group, int depth) const {
    if (find_outside(group, ',') == std::string_view::npos) return range_in(group);
    names choices;
    for (std::size_t comma = 0; comma != std::string_view::npos; group.remove_prefix(comma + 1)) {
      comma = find_outside(group, ',');
      append(choices, expand(group.substr(0, comma), depth + 1));
    }
    return choices;
  }

  /// FIRST..LAST or FIRST..LAST..STEP, of numbers or of letters.
  [[nodiscard]] names range_in(std::string_view group) const {
    constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    const std::vector<std::string_view> parts = split_at(group, '.');
    if ((parts.size() != 3 && parts.size() != 5) || !parts[1].empty() ||
        !parts[parts.size() - 2].empty())
      return {};
    const auto is_letter = [&](std::string_view end) {
      return end.size() == 1 && letters.find(end) != std::string_view::npos;
    };
    const bool of_letters = is_letter(parts[0]) && is_letter(parts[2]);
    const auto number = [](std::string_view text) {
      constexpr std::size_t safe_digits = 18;  // Sums and differences of these cannot overflow.
      return text.size() <= safe_digits ? parse_number<std::int64_t>(text) : std::nullopt;
    };
    const auto value = [&](std::string_view end) {
      return of_letters ? static_cast<std::int64_t>(letters.find(end)) : number(end);
    };
    const auto given_step = parts.size() == 5 ? number(parts[4]) : 1;
    if (!value(parts[0]) || !value(parts[2]) || !given_step) return {};

    const std::int64_t first = *value(parts[0]);
    const std::int64_t last = *value(parts[2]);
    const std::int64_t step =
        std::max<std::int64_t>(std::abs(*given_step), 1) * (first <= last ? 1 : -1);
    check_count(static_cast<std::size_t>((last - first) / step + 1));
    const auto padded = [](std::string_view end) {
      return end.starts_with("-0") || (end.size() > 1 && end.front() == '0');
    };
    const std::size_t width =
        padded(parts[0]) || padded(parts[2]) ? std::max(parts[0].size(), parts[2].size()) : 0;
    names items;
    for (std::int64_t item = first; step > 0 ? item <= last : item >= last; item += step) {
      std::string text =
          of_letters ? std::string{letters[static_cast<std::size_t>(item)]} : std::to_string(item);
      items.push_back(text.insert(item < 0 ? 1 : 0, width - std::min(width, text.size()), '0'));
    }
    return items;
  }

  std::string_view pattern_;
};

inline std::vector<std::string> expand_braces(std::string_view pattern) {
  return brace_expander{pattern}.all();
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_BRACES_HPP
