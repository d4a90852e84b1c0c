// Collects a manifest's label cells, and then decides whether they are names or numbers.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_LABEL_COLLECTOR_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_LABEL_COLLECTOR_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/manifest/spelling.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1::detail {

class label_collector {
 public:
  explicit label_collector(std::string file_name) : file_name_{std::move(file_name)} {}

  void add(std::string_view cell, std::size_t line) {
    auto found = distinct_.find(cell);
    if (found == distinct_.end()) {
      found = distinct_.emplace(cell, meaning{line}).first;
      in_file_order_.push_back(&*found);
    }
    if (cell.empty()) refuse(*found, "is missing");
    ++found->second.uses;
    rows_.push_back(&found->second);
  }

  /// Sets the labels of `images`, and its classes unless it has some.
  void finish(image_list& images) {
    const auto known = labels_by_name(images.classes);
    const auto is_known = [&](const distinct_label& label) { return known.contains(label.first); };
    if (!std::all_of(distinct_.begin(), distinct_.end(), is_known) && are_numbers()) {
      for (distinct_label* label : in_file_order_)
        label->second.value = number_of(*label, known.size());
    } else if (known.empty()) {
      images.classes = number_the_names();
    } else {
      for (auto& label : distinct_) {
        label.second.value = is_known(label) ? known.at(label.first) : lookalike_in(known, label);
      }
    }
    images.labels.reserve(rows_.size());
    for (const meaning* row : rows_) images.labels.push_back(row->value);
  }

 private:
  struct meaning {
    std::size_t first_line;
    std::size_t uses = 0;
    std::int64_t value = 0;
  };
  using distinct_label = std::pair<const std::string, meaning>;

  /// What "Cat", "cat" and "cat." share. Single letters may well be classes in both cases.
  static std::string likeness_of(std::string_view name) {
    std::string plain = ascii_lower_case(name);
    if (plain.ends_with('.')) plain.pop_back();
    const auto starts_letter = [](char c) {
      return (static_cast<std::uint8_t>(c) & 0xC0U) != 0x80;
    };
    return std::count_if(plain.begin(), plain.end(), starts_letter) > 1 ? plain : std::string{name};
  }

  // Words among numbers are slips, which must not turn the numbers into names and renumber them.
  // Names that happen to be numbers are a small minority, or digits among letters.
  [[nodiscard]] bool are_numbers() const {
    std::ptrdiff_t more_rows = 0;
    std::size_t numbers = 0;
    std::size_t words = 0;
    bool has_letters = false;
    for (const auto& [cell, seen] : distinct_) {
      if (marks_missing_value(cell)) continue;
      const bool is_number = number_in_cell(cell, '.') || number_in_cell(cell, ',');
      more_rows += (is_number ? 1 : -1) * static_cast<std::ptrdiff_t>(seen.uses);
      ++(is_number ? numbers : words);
      has_letters = has_letters || (!is_number && cell.size() == 1);
    }
    const std::size_t most_strays = numbers > 1 && !has_letters ? 3 * numbers : numbers;
    return numbers > 0 && (more_rows >= 0 || words <= most_strays);
  }

  [[nodiscard]] std::int64_t number_of(const distinct_label& label, std::size_t class_count) const {
    const std::optional<double> with_point = number_in_cell(label.first, '.');
    const std::optional<double> with_comma = number_in_cell(label.first, ',');
    if (!with_point && !with_comma) {
      refuse(label, "is no number, as the others are; mend it, or give a list of class names");
    }
    if (with_point && with_comma && *with_point != *with_comma) {
      refuse(label, "is ambiguous; write a whole number, in digits alone");
    }
    const auto number = as_whole_number(with_point ? *with_point : *with_comma);
    if (!number) {
      refuse(label, "is not a whole number of up to 15 digits; to keep the column as a field, ",
             "give `label_column=none`");
    }
    if (class_count != 0 && (*number < 0 || std::cmp_greater_equal(*number, class_count))) {
      refuse(label, "is outside the given list of ", class_count, " classes");
    }
    return *number;
  }

  std::vector<std::string> number_the_names() {
    for (const distinct_label* label : in_file_order_) {
      if (marks_missing_label(label->first))
        refuse(*label, "marks a missing value; mend it, or if it is a class give a class list");
    }
    std::vector<std::string> classes;
    std::map<std::string, const distinct_label*> by_likeness;
    for (distinct_label& label : distinct_) {
      const distinct_label* twin =
          by_likeness.emplace(likeness_of(label.first), &label).first->second;
      if (twin != &label) {
        refuse(label, "is nearly \"", twin->first, "\" of line ", twin->second.first_line,
               "; spell them alike, or give a class list with one or both");
      }
      label.second.value = static_cast<std::int64_t>(classes.size());
      classes.push_back(label.first);
    }
    return classes;
  }

  [[nodiscard]] std::int64_t lookalike_in(const std::map<std::string_view, std::int64_t>& known,
                                          const distinct_label& label) const {
    const std::string likeness = likeness_of(label.first);
    const auto is_alike = [&](const auto& given) { return likeness_of(given.first) == likeness; };
    if (std::count_if(known.begin(), known.end(), is_alike) != 1)
      refuse(label, "is not in the given class list");
    return std::find_if(known.begin(), known.end(), is_alike)->second;
  }

  template <class... Parts>
  [[noreturn]] void refuse(const distinct_label& label, const Parts&... cause) const {
    fail(errc::corrupt, file_name_, ", line ", label.second.first_line, ": the label ",
         label.first.empty() ? "" : '"' + label.first + "\" ", cause...);
  }

  std::string file_name_;
  std::map<std::string, meaning, std::less<>> distinct_;
  std::vector<distinct_label*> in_file_order_;  // So that an error names the earliest line.
  std::vector<const meaning*> rows_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MANIFEST_LABEL_COLLECTOR_HPP
