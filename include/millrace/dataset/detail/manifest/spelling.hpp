// Sees through the ways in which people and spreadsheets spell one number or one name.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_SPELLING_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_SPELLING_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/dataset/detail/file_names.hpp"
#include "millrace/dataset/detail/manifest/text_file.hpp"

namespace millrace::inline v1::detail {

/// Pairs of a spelling and its plain form: full-width ASCII, typeset signs and blanks, and the
/// letters of Latin-1 with their accents apart, as macOS writes them.
inline std::vector<std::pair<std::string, std::string>> make_respellings() {
  std::vector<std::pair<std::string, std::string>> pairs{
      {"\u2212", "-"}, {"\u00A0", " "}, {"\u2009", " "}, {"\u202F", " "}};
  for (int letter = '!'; letter <= '~'; ++letter) {  // From U+FF01 on, in three bytes each.
    const int offset = letter - ' ';
    pairs.emplace_back(std::string{'\xEF', static_cast<char>(0xBC + offset / 64),
                                   static_cast<char>(0x80 + offset % 64)},
                       std::string{static_cast<char>(letter)});
  }
  // An accent in two bytes, then each letter that takes it, followed by the two as one in two
  // bytes.
  for (const std::string row : {"\u0300aàeèiìoòuù", "\u0301aáeéiíoóuúyý", "\u0302aâeêiîoôuû",
                                "\u0303aãnñoõ", "\u0308aäeëiïoöuü", "\u030Aaå", "\u0327cç"}) {
    for (std::size_t at = 2; at < row.size(); at += 3) {
      const std::string joined = row.substr(at + 1, 2);
      pairs.emplace_back(row[at] + row.substr(0, 2), joined);
      pairs.emplace_back(std::string{joined[0], static_cast<char>(joined[1] - 0x20)},
                         joined);  // Its capital.
    }
  }
  return pairs;
}

/// `cell` in lower case, with each such spelling replaced.
inline std::string plain_spelling(std::string_view cell) {
  static const auto respellings = make_respellings();
  std::string text = ascii_lower_case(cell);
  if (std::all_of(text.begin(), text.end(),
                  [](char c) { return static_cast<std::uint8_t>(c) < 0x80; })) {
    return text;
  }
  for (const auto& [from, to] : respellings) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at)) {
      text.replace(at, from.size(), to);
    }
  }
  return ascii_lower_case(text);
}

template <class Number>
std::optional<Number> exact_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::optional<Number> value = parse_number<Number>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

/// All of `cell` as a finite number, if `decimal_mark` is its point. The other of '.' and ',', or a
/// blank, may group thousands.
inline std::optional<double> number_in_cell(std::string_view cell, char decimal_mark) {
  std::string text = plain_spelling(cell);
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
