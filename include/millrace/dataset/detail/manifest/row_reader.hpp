// Splits delimited text into rows of cells.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_ROW_READER_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_ROW_READER_HPP

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/dataset/detail/manifest/text_file.hpp"
#include "millrace/formats/detail/file_names.hpp"

namespace millrace::inline v1::detail {

/// The delimiter of Caffe's lists: a path, which may hold blanks, then blanks and a label.
inline constexpr char list_delimiter = ' ';

struct table_row {
  std::size_t line = 0;
  std::vector<std::string> cells;  ///< Without padding. The last is not empty.

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view{cells[column]} : std::string_view{};
  }
};

/// Reads what `read_text_file` returns, by RFC 4180. `text` and `file_name` must outlive it.
class row_reader {
 public:
  row_reader(std::string_view text, char delimiter, std::string_view file_name)
      : rest_{text}, delimiter_{delimiter}, file_name_{file_name} {}

  /// Reads the next row that is not blank, or returns false at the end.
  bool next(table_row& row) {
    row.cells.clear();
    while (row.cells.empty() && !rest_.empty()) {
      row.line = line_;
      if (delimiter_ == list_delimiter) {
        read_list_line(row.cells);
      } else {
        do {
          row.cells.push_back(read_cell());
        } while (take(1).front() != '\n');
      }
      while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    }
    return !row.cells.empty();
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    line_ += static_cast<std::size_t>(std::count(taken.begin(), taken.end(), '\n'));
    return taken;
  }

  [[nodiscard]] std::size_t end_of_cell(std::size_t from) const {
    while (rest_[from] != delimiter_ && rest_[from] != '\n') ++from;
    return from;
  }

  std::string read_cell() {
    const std::size_t plain_end = end_of_cell(0);
    if (without_padding(rest_.substr(0, plain_end)).starts_with('"')) {
      std::string value;
      const std::size_t closed = read_quoted(rest_.find('"') + 1, value);
      const std::size_t end = end_of_cell(closed);
      if (without_padding(rest_.substr(closed, end - closed)).empty()) {
        take(end);
        return std::string{without_padding(value)};
      }
      // Otherwise the quotes are part of the text, as in: "big" cat.
      if (value.find('\n') != std::string::npos) fail_on_quote();
    }
    return std::string{without_padding(take(plain_end))};
  }

  // Returns the position after the closing quote.
  std::size_t read_quoted(std::size_t from, std::string& value) const {
    while (true) {
      const std::size_t quote = rest_.find('"', from);
      if (quote == std::string_view::npos) fail_on_quote();
      value += rest_.substr(from, quote - from);
      if (rest_[quote + 1] != '"') return quote + 1;
      value += '"';
      from = quote + 2;
    }
  }

  [[noreturn]] void fail_on_quote() const {
    fail(errc::corrupt, file_name_, ", line ", line_, ": a quote is opened and not closed");
  }

  void read_list_line(std::vector<std::string>& cells) {
    const std::string_view line = without_padding(take(rest_.find('\n')));
    take(1);
    const std::size_t cut = end_of_path(line);
    for (std::string_view cell : {line.substr(0, cut), line.substr(cut)}) {
      cell = without_padding(cell);
      const bool quoted = cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"');
      cells.emplace_back(quoted ? cell.substr(1, cell.size() - 2) : cell);
    }
  }

  // After the last word that ends like an image, or failing that before the last word. A line that
  // ends like an image may be an image and its mask, so there an earlier such word comes first.
  static std::size_t end_of_path(std::string_view line) {
    constexpr std::string_view blanks = " \t";
    std::size_t otherwise = std::min(line.find_last_of(blanks), line.size());
    for (std::size_t end = line.size(); end != std::string_view::npos && end > 0;
         end = line.find_last_of(blanks, end - 1)) {
      if (!has_image_extension(line.substr(0, line[end - 1] == '"' ? end - 1 : end))) continue;
      if (end < line.size()) return end;
      otherwise = end;
    }
    return otherwise;
  }

  std::string_view rest_;
  char delimiter_;
  std::string_view file_name_;
  std::size_t line_ = 1;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MANIFEST_ROW_READER_HPP
