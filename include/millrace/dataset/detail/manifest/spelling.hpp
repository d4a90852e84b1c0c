// Sees through the ways in which people and spreadsheets write a number.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_SPELLING_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_SPELLING_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/core/detail/text.hpp"
#include "millrace/dataset/detail/manifest/text_file.hpp"
#include "millrace/formats/detail/file_names.hpp"

namespace millrace::inline v1::detail {

template <class Number>
std::optional<Number> exact_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<Number> value = parse_number<Number>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

/// All of `cell` as a finite number, if `decimal_mark` is its point. The other of '.' and ',', or a
/// blank, may group thousands.
inline std::optional<double> number_in_cell(std::string_view cell, char decimal_mark) {
  std::string text{cell};
  if (cell.starts_with("\u2212")) text.replace(0, 3, "-");
  for (const std::string_view blank : {"\u00A0", "\u2009", "\u202F"}) {
    while (text.find(blank) != std::string::npos) text.replace(text.find(blank), blank.size(), " ");
  }
  const std::size_t first_digit = text.find_first_not_of("+-");
  if (first_digit == std::string::npos) return std::nullopt;
  const char other_mark = decimal_mark == '.' ? ',' : '.';
  std::size_t group = std::min(text.find(decimal_mark), text.size());
  for (; text[first_digit] != '0' && group > first_digit + 4 &&
         (text[group - 4] == other_mark || text[group - 4] == ' ');
       group -= 4) {
    text.erase(group - 4, 1);
  }
  const bool was_grouped = group < std::min(text.find(decimal_mark), text.size());
  if (text.find(other_mark) != std::string::npos || (was_grouped && group > first_digit + 3)) {
    return std::nullopt;
  }
  std::replace(text.begin(), text.end(), ',', '.');
  return exact_number<double>(text);
}

/// The integer that `number` is, if a double holds all its digits.
inline std::optional<std::int64_t> as_whole_number(double number) {
  if (number != std::trunc(number) || std::abs(number) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(number);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MANIFEST_SPELLING_HPP
