// Turns a manifest's cells into labels and typed columns.
#ifndef MILLRACE_DATASET_CELL_VALUES_HPP
#define MILLRACE_DATASET_CELL_VALUES_HPP

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/dataset/file_names.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1::detail {

/// All of `cell` as a finite number, with a decimal point.
template <class Number>
std::optional<Number> number_in_cell(std::string_view cell) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  Number value{};
  const auto [end, failure] = std::from_chars(cell.begin(), cell.end(), value);
  if (failure != std::errc{} || end != cell.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

/// The same with a decimal comma.
inline std::optional<double> comma_number_in_cell(std::string cell) {
  if (cell.find('.') != std::string::npos) return std::nullopt;
  std::ranges::replace(cell, ',', '.');
  return number_in_cell<double>(cell);
}

/// Whether the comma of a number may as well group thousands, as in "1,250".
inline bool may_group_thousands(std::string_view cell) {
  return cell.size() > 4 && cell[cell.size() - 4] == ',' && !cell.starts_with("0,") &&
         !cell.starts_with("-0,");
}

inline bool marks_missing_value(std::string_view cell) {
  const std::string word = ascii_lower_case(cell);
  return word.empty() || word == "na" || word == "n/a" || word == "#n/a" || word == "nan" ||
         word == "null" || word == "none" || word == "-" || word == "?";
}

/// Integers if all the cells are; floats if all are numbers or missing (NaN); otherwise the text.
inline list_column typed_column(std::string name, std::vector<std::string> cells) {
  const auto convert = [&]<class Number>(Number, const auto& parse) {
    std::vector<Number> numbers;
    for (const std::string& cell : cells) {
      const std::optional<Number> number = parse(cell);
      if (!number) return std::vector<Number>{};
      numbers.push_back(*number);
    }
    return numbers;
  };
  const auto or_missing = [](const auto& parse) {
    return [parse](const std::string& cell) -> std::optional<double> {
      return marks_missing_value(cell) ? std::numeric_limits<double>::quiet_NaN() : parse(cell);
    };
  };
  // As numbers, codes such as 00123 would lose their zeros, and very long ones their last digits.
  const auto is_code = [](const std::string& cell) {
    return cell.size() > 1 && cell.find_first_not_of("0123456789") == std::string::npos &&
           (cell.front() == '0' || !number_in_cell<std::int64_t>(cell));
  };
  const auto has_decimal_comma = [](const std::string& cell) {
    return cell.find(',') != std::string::npos && !may_group_thousands(cell);
  };

  if (std::ranges::none_of(cells, is_code) && !std::ranges::all_of(cells, marks_missing_value)) {
    auto integers = convert(std::int64_t{}, number_in_cell<std::int64_t>);
    if (!integers.empty()) return {std::move(name), std::move(integers)};
    auto floats = std::ranges::any_of(cells, has_decimal_comma)
                      ? convert(0.0, or_missing(comma_number_in_cell))
                      : convert(0.0, or_missing(number_in_cell<double>));
    if (!floats.empty()) return {std::move(name), std::move(floats)};
  }
  return {std::move(name), std::move(cells)};
}

/// Collects a manifest's label cells, and then decides whether they are names or numbers.
class label_collector {
 public:
  explicit label_collector(std::string file_name) : file_name_{std::move(file_name)} {}

  void add(std::string_view cell, std::size_t line) {
    auto found = distinct_.find(cell);
    if (found == distinct_.end()) found = distinct_.emplace(cell, meaning{line}).first;
    if (cell.empty()) refuse(*found, "is missing");
    rows_.push_back(&found->second);
  }

  /// Sets the labels of `images`, and its classes unless it has some.
  void finish(image_list& images) {
    const auto known = labels_by_name(images.classes);
    const auto is_known = [&](const auto& label) { return known.contains(label.first); };
    const auto is_number = [](const auto& label) { return number_of(label.first).has_value(); };
    const auto is_name = [&](const auto& label) {
      return !is_number(label) && !marks_missing_value(label.first);
    };
    const bool numeric = !std::ranges::all_of(distinct_, is_known) &&
                         std::ranges::any_of(distinct_, is_number) &&
                         std::ranges::none_of(distinct_, is_name);
    std::vector<std::string> found_classes;
    for (auto& label : distinct_) {
      if (numeric) {
        label.second.value = whole_number_of(label, known.size());
      } else if (known.empty()) {
        label.second.value = static_cast<std::int64_t>(found_classes.size());
        found_classes.push_back(label.first);
      } else {
        if (!is_known(label)) refuse(label, "is not in the given class list");
        label.second.value = known.at(label.first);
      }
    }
    if (images.classes.empty()) images.classes = std::move(found_classes);
    for (const meaning* row : rows_) images.labels.push_back(row->value);
  }

 private:
  struct meaning {
    std::size_t first_line;
    std::int64_t value = 0;
  };
  using distinct_label = std::pair<const std::string, meaning>;

  static std::optional<double> number_of(const std::string& cell) {
    const std::optional<double> number = number_in_cell<double>(cell);
    return number ? number : comma_number_in_cell(cell);
  }

  [[nodiscard]] std::int64_t whole_number_of(const distinct_label& label,
                                             std::size_t class_count) const {
    const std::optional<double> number = number_of(label.first);
    if (!number) refuse(label, "marks a missing value among numbers");
    if (may_group_thousands(label.first)) refuse(label, "is ambiguous; write it without a comma");
    if (*number != std::trunc(*number) || std::abs(*number) >= 0x1p53) {
      refuse(label,
             "is not a whole number of up to 15 digits; to keep the column as a field, give "
             "\"none\" as the label column");
    }
    if (class_count != 0 && (*number < 0 || *number >= static_cast<double>(class_count))) {
      refuse(label, concat("is outside the given list of ", class_count, " classes"));
    }
    return static_cast<std::int64_t>(*number);
  }

  [[noreturn]] void refuse(const distinct_label& label, std::string_view cause) const {
    fail(errc::corrupt, file_name_, ", line ", label.second.first_line, ": the label ",
         label.first.empty() ? "" : '"' + label.first + "\" ", cause);
  }

  std::string file_name_;
  std::map<std::string, meaning, std::less<>> distinct_;
  std::vector<const meaning*> rows_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_CELL_VALUES_HPP
