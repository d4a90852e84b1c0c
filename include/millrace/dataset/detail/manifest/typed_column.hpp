// Finds the type of a manifest's column from its cells.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_TYPED_COLUMN_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_TYPED_COLUMN_HPP

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/dataset/detail/manifest/spelling.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1::detail {

/// What `convert` makes of each value; empty if it fails on any.
template <class Value, class Convert>
auto convert_all(const std::vector<Value>& values, const Convert& convert) {
  std::vector<typename decltype(convert(values.front()))::value_type> converted;
  for (const Value& value : values) {
    const auto result = convert(value);
    if (!result) return decltype(converted){};
    converted.push_back(*result);
  }
  return converted;
}

/// The cells as numbers, with NaN for missing ones. Empty unless they can be read one way only.
inline std::vector<double> numbers_in_column(const std::vector<std::string>& cells,
                                             char delimiter) {
  const auto read_with = [&](char decimal_mark) {
    return convert_all(cells, [&](const std::string& cell) -> std::optional<double> {
      if (marks_missing_value(cell)) return std::numeric_limits<double>::quiet_NaN();
      return number_in_cell(cell, decimal_mark);
    });
  };
  const auto uses = [&](char mark) {
    return std::any_of(cells.begin(), cells.end(),
                       [&](const auto& c) { return c.find(mark) != c.npos; });
  };
  std::vector<double> with_point = read_with('.');
  if (with_point.empty()) return read_with(',');
  // Semicolons are the delimiter where "1.250" may mean a thousand and more.
  const bool in_doubt = uses(',') || (delimiter == ';' && uses('.'));
  return in_doubt && !read_with(',').empty() ? std::vector<double>{} : with_point;
}

/// Integers if all the cells are, floats if all are numbers or missing, and otherwise the text.
inline list_column typed_column(std::string name, std::vector<std::string> cells, char delimiter) {
  // As numbers, codes such as 00123 would lose their zeros, and very long ones their last digits.
  const auto is_code = [](const std::string& cell) {
    return cell.size() > 1 && cell.find_first_not_of("0123456789") == std::string::npos &&
           (cell.front() == '0' || !exact_number<std::int64_t>(cell));
  };
  if (std::any_of(cells.begin(), cells.end(), is_code) ||
      std::all_of(cells.begin(), cells.end(), marks_missing_value)) {
    return {std::move(name), std::move(cells)};
  }
  std::vector<std::int64_t> integers = convert_all(cells, exact_number<std::int64_t>);
  if (!integers.empty()) return {std::move(name), std::move(integers)};
  std::vector<double> floats = numbers_in_column(cells, delimiter);
  if (floats.empty()) return {std::move(name), std::move(cells)};
  integers = convert_all(floats, as_whole_number);
  if (!integers.empty()) return {std::move(name), std::move(integers)};
  return {std::move(name), std::move(floats)};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MANIFEST_TYPED_COLUMN_HPP
