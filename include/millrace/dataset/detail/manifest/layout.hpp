// Works out how a manifest is laid out: its delimiter, its header, and which column holds what.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_LAYOUT_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_LAYOUT_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "millrace/dataset/detail/manifest/image_ids.hpp"
#include "millrace/dataset/detail/manifest/row_reader.hpp"
#include "millrace/formats/detail/file_names.hpp"
#include "millrace/record/detail/column_names.hpp"

namespace millrace::inline v1::detail {

/// A header as a field's name: "Image Path" gives "image_path".
inline std::string field_name_of(std::string_view header) {
  if (header.starts_with('#')) header = without_padding(header.substr(1));
  std::string name = ascii_lower_case(header);
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == ' ' || c == '-' || c == '\n'; }, '_');
  return name;
}

struct manifest_layout {
  char delimiter = ',';
  table_row header;  ///< It has no cells if the manifest has none.
  table_row first;   ///< The first row that names an image, if there is one near the top.
  std::optional<std::size_t> path_column;
  bool path_is_named = false;

  /// Of two readings of one file, the one with more evidence is right.
  [[nodiscard]] auto evidence() const {
    return std::tuple{!first.cells.empty(), path_is_named,
                      find_column(header.cells, label_headers).has_value(),
                      std::max(first.cells.size(), header.cells.size())};
  }
};

class layout_finder {
 public:
  /// `path_column` is the header that the user gave, if any.
  layout_finder(std::string_view text, std::filesystem::path root, std::string_view path_column)
      : text_{text}, root_{std::move(root)} {
    if (!path_column.empty()) path_names_.push_back(path_column);
    path_names_.insert(path_names_.end(), std::begin(path_headers), std::end(path_headers));
  }

  [[nodiscard]] manifest_layout best() const {
    manifest_layout best = read_with(',');
    for (const char delimiter : {';', '\t', '|', list_delimiter}) {
      if (delimiter == list_delimiter && is_one_file(best.first)) break;
      manifest_layout other = read_with(delimiter);
      if (other.evidence() > best.evidence()) best = std::move(other);
    }
    return best;
  }

  /// The layout of a list with no header, such as VOC's, if it starts with the id of an image.
  [[nodiscard]] std::optional<manifest_layout> of_ids(const image_ids& ids) const {
    for (const char delimiter : {',', ';', '\t', '|', list_delimiter}) {
      row_reader rows{text_, delimiter, ""};
      table_row row;
      attempt([&] {
        while (rows.next(row) && row.cell(0).starts_with('#')) row.cells.clear();
      });
      if (row.cells.empty() || ids.find(row.cells.front()).empty()) continue;
      return manifest_layout{delimiter, {}, row, 0};
    }
    return std::nullopt;
  }

 private:
  static constexpr std::size_t max_rows_above_data = 100;

  // Such as "a.jpg copy.jpg", which reads like an image and its mask.
  [[nodiscard]] bool is_one_file(const table_row& row) const {
    std::error_code absent;
    return row.cells.size() == 1 && row.cells[0].find(' ') != std::string::npos &&
           std::filesystem::is_regular_file(root_ / row.cells[0], absent);
  }

  [[nodiscard]] bool names_image(std::string_view cell) const {
    if (has_image_extension(cell)) return true;
    std::error_code absent;
    return !has_sidecar_extension(cell) && std::filesystem::is_regular_file(root_ / cell, absent);
  }

  [[nodiscard]] manifest_layout read_with(char delimiter) const {
    manifest_layout layout;
    layout.delimiter = delimiter;
    const std::vector<table_row> above = rows_above_data(layout);
    const auto image = std::find_if(layout.first.cells.begin(), layout.first.cells.end(),
                                    [&](const std::string& cell) { return names_image(cell); });
    if (image != layout.first.cells.end()) layout.path_column = image - layout.first.cells.begin();

    // Failing a header that is known by its names, take a row as wide as the data just above it.
    if (!above.empty() && delimiter != list_delimiter && layout.path_column &&
        above.back().cells.size() >= layout.first.cells.size() &&
        !above.back().cell(0).starts_with('#')) {
      layout.header = above.back();
    }
    for (const table_row& row : above) {
      manifest_layout named = layout;
      named.header = row;
      named.path_column = named_path_column(named);
      named.path_is_named = true;
      if (named.path_column && named.evidence() > layout.evidence()) layout = std::move(named);
    }
    return layout;
  }

  // Sets `layout.first`, and returns the rows before it.
  std::vector<table_row> rows_above_data(manifest_layout& layout) const {
    std::vector<table_row> above;
    row_reader rows{text_, layout.delimiter, ""};
    const auto is_image = [&](const std::string& cell) { return names_image(cell); };
    try {
      for (table_row row; above.size() < max_rows_above_data && rows.next(row);) {
        if (!row.cell(0).starts_with("# ") &&
            std::any_of(row.cells.begin(), row.cells.end(), is_image)) {
          layout.first = std::move(row);
          break;
        }
        above.push_back(row);
      }
    } catch (const error&) {
      // Broken quoting under this delimiter. If it is chosen all the same, reading will say so.
    }
    return above;
  }

  [[nodiscard]] std::optional<std::size_t> named_path_column(const manifest_layout& layout) const {
    for (const std::string_view& name : path_names_) {
      const std::optional<std::size_t> column = find_column(layout.header.cells, {&name, 1});
      if (column && (layout.first.cells.empty() || names_image(layout.first.cell(*column)))) {
        return column;
      }
    }
    return std::nullopt;
  }

  std::string_view text_;
  std::filesystem::path root_;
  std::vector<std::string_view> path_names_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MANIFEST_LAYOUT_HPP
