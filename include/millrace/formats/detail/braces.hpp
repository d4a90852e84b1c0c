// The brace notation that names a run of shards: train-{000..146}.tar.
#ifndef MILLRACE_FORMATS_DETAIL_BRACES_HPP
#define MILLRACE_FORMATS_DETAIL_BRACES_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

inline constexpr std::size_t max_brace_names = 1'000'000;

inline void check_brace_count(std::size_t count, std::string_view pattern) {
  if (count > max_brace_names) {
    fail(errc::limit_exceeded, pattern, " names more than ", max_brace_names, " files");
  }
}

/// What the text between two braces stands for; nothing if it is neither a range nor a list.
inline std::vector<std::string> brace_choices(std::string_view group, std::string_view pattern) {
  if (group.find(',') != std::string_view::npos) {
    const std::vector<std::string_view> items = split_at(group, ',');
    return {items.begin(), items.end()};
  }
  const std::size_t dots = group.find("..");
  if (dots == std::string_view::npos) return {};
  const std::string_view from = group.substr(0, dots);
  const std::string_view to = group.substr(dots + 2);
  const auto first = parse_number<std::uint32_t>(from);
  const auto last = parse_number<std::uint32_t>(to);
  if (!first || !last) return {};

  const std::size_t count = std::size_t{std::max(*first, *last)} - std::min(*first, *last) + 1;
  check_brace_count(count, pattern);
  const auto padded = [](std::string_view end) { return end.size() > 1 && end.front() == '0'; };
  const std::size_t width = padded(from) || padded(to) ? std::max(from.size(), to.size()) : 0;
  std::vector<std::string> numbers;
  for (std::size_t step = 0; step < count; ++step) {
    const std::string digits = std::to_string(*first <= *last ? *first + step : *first - step);
    numbers.push_back(std::string(width - std::min(width, digits.size()), '0') + digits);
  }
  return numbers;
}

/// The names that a shell would make of the ranges and lists in `pattern`. Groups do not nest.
inline std::vector<std::string> expand_braces(std::string_view pattern) {
  std::vector<std::string> names(1);
  std::size_t used = 0;
  for (std::size_t close = pattern.find('}'); close != std::string_view::npos;
       close = pattern.find('}', close + 1)) {
    const std::size_t open = pattern.rfind('{', close);
    if (open == std::string_view::npos || open < used) continue;
    const auto choices = brace_choices(pattern.substr(open + 1, close - open - 1), pattern);
    if (choices.empty()) continue;

    check_brace_count(names.size() * choices.size(), pattern);
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& choice : choices) {
        longer.emplace_back(name).append(pattern, used, open - used).append(choice);
      }
    }
    names = std::move(longer);
    used = close + 1;
  }
  for (std::string& name : names) name += pattern.substr(used);
  return names;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_BRACES_HPP
