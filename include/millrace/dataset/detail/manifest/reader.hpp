// Turns a manifest's rows into an image list.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_READER_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_READER_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/os/folder.hpp"
#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/manifest/image_ids.hpp"
#include "millrace/dataset/detail/manifest/label_collector.hpp"
#include "millrace/dataset/detail/manifest/layout.hpp"
#include "millrace/dataset/detail/manifest/row_reader.hpp"
#include "millrace/dataset/detail/manifest/text_file.hpp"
#include "millrace/dataset/detail/manifest/typed_column.hpp"
#include "millrace/dataset/manifest.hpp"

namespace millrace::inline v1::detail {

inline std::string read_manifest_text(const std::filesystem::path& path,
                                      const std::string& encoding) {
  if (has_image_extension(path.native()) && stamp_of(path)) {
    fail(errc::invalid_argument, path.native(), " is one image; give its folder, or a manifest");
  }
  if (has_extension(path.native(), {"yaml", "yml"}) && stamp_of(path)) {
    fail(errc::invalid_argument, path.native(), " lists no images; of a YOLO dataset, give the ",
         "folder or list that its \"train\" or \"val\" names, such as images/train, ",
         "and this file as `yolo_yaml`");
  }
  return read_text_file(
      path, encoding,
      "give its encoding, such as cp1252, cp1251, cp932 or UTF-16LE, as `encoding`");
}

template <class... OnUse>
class manifest_reader {
 public:
  manifest_reader(const std::filesystem::path& path, const manifest_options& options)
      : name_{path.native()}, text_{read_manifest_text(path, options.encoding)}, labels_{name_} {
    images_.root = options.root.empty() ? path.parent_path() : options.root;
    if (images_.root.empty()) images_.root = ".";
    images_.classes = options.classes;
    images_.add_input(path);
    const layout_finder finder{text_, images_.root, options.path_column};
    layout_ = finder.best();
    if (!layout_.path_column) layout_ = finder.of_ids(ids_.emplace(images_.root)).value_or(layout_);
    choose_columns(options);
  }

  image_list read() && {
    row_reader rows{text_, layout_.delimiter, name_};
    const std::size_t start = has_header() ? layout_.header.line + 1 : layout_.first.line;
    for (table_row row; rows.next(row);) {
      if (row.line >= start && !is_comment(row) && !is_footer(row) && !repeats_header(row))
        add(row);
    }
    if (images_.names.empty()) fail(errc::invalid_argument, name_, " lists no images");
    labels_.finish(images_);
    take_masks();
    add_other_columns();
    reject(images_, faults_);
    return std::move(images_);
  }

 private:
  [[nodiscard]] bool has_header() const { return !layout_.header.cells.empty(); }

  void choose_columns(const manifest_options& options) {
    if (!options.path_column.empty()) layout_.path_column = given_column(options.path_column);
    if (text_.find_first_not_of(" \t\n") == std::string::npos) {
      fail(errc::invalid_argument, name_, " is empty");
    }
    if (!layout_.path_column) {
      fail(errc::corrupt, name_,
           " has no column of image paths; head it \"path\", or give its name as `path_column`. ",
           "If it lists images' ids, give the folder of those images as `root`");
    }
    choose_mask_column(options);
    const std::size_t path = *layout_.path_column;
    width_ = has_header() ? layout_.header.cells.size() : layout_.first.cells.size();
    if (options.label_column.empty()) {
      label_column_ =
          has_header() ? find_column(layout_.header.cells, label_headers) : column_beside(path);
    } else if (options.label_column != "none") {
      label_column_ = given_column(options.label_column);
    }
    if (is_mask_column_given_ && label_column_ == mask_column_) label_column_.reset();
    if (options.label_column.empty() && options.mask_column != "none") take_label_for_mask();
    const std::string first{layout_.first.cell(path)};
    starts_at_root_ =
        first.starts_with('/') && !stamp_of(first) && stamp_of(images_.root.native() + first);
    for (std::size_t column = 0; column < width_; ++column) {
      // A first column with no header is a spreadsheet's margin, or the row numbers of pandas.
      const bool is_margin = column == 0 && has_header() && layout_.header.cell(0).empty();
      if (column != path && column != label_column_ && !is_margin) others_[column];
    }
  }

  void choose_mask_column(const manifest_options& options) {
    if (options.mask_column == "none") return;
    is_mask_column_given_ = !options.mask_column.empty();
    mask_column_ = is_mask_column_given_ ? given_column(options.mask_column)
                                         : find_mask_name(layout_.header.cells);
    if (!mask_column_ || mask_column_ != layout_.path_column) return;
    // The masks come first, and the images' column has no usual name.
    const std::vector<std::string>& cells = layout_.first.cells;
    for (std::size_t column = 0; column < cells.size() && options.path_column.empty(); ++column) {
      if (column == mask_column_ || !has_image_extension(cells[column])) continue;
      layout_.path_column = column;
      return;
    }
    if (is_mask_column_given_)
      fail(errc::invalid_argument, name_, " has no images beside its masks");
  }

  // A label that names an image file is no class, unless the class list says so.
  void take_label_for_mask() {
    const std::string_view label = label_column_ ? layout_.first.cell(*label_column_) : "";
    if (!has_image_extension(label) || std::ranges::count(images_.classes, label) != 0) return;
    const bool has_masks = is_mask_column_given_ ||
                           (mask_column_ && has_image_extension(layout_.first.cell(*mask_column_)));
    if (!has_masks) mask_column_ = label_column_;
    label_column_.reset();
  }

  // A column called "mask" that names no images, such as whether a face wears one, is any other.
  void take_masks() {
    const auto column = mask_column_ ? others_.find(*mask_column_) : others_.end();
    if (column == others_.end()) return;
    const std::vector<std::string>& cells = column->second;
    if (!is_mask_column_given_ && std::none_of(cells.begin(), cells.end(), has_image_extension))
      return;
    for (const std::string& cell : cells) {
      if (marks_missing_value(cell)) faults_.emplace(images_.masks.size(), "it has no mask");
      images_.masks.push_back(portable_name(cell));
    }
    others_.erase(column);
  }

  [[nodiscard]] std::size_t given_column(std::string_view header) const {
    if (const auto column = find_column(layout_.header.cells, {&header, 1})) return *column;
    std::string all;
    for (const std::string& cell : layout_.header.cells) all += (all.empty() ? "" : ", ") + cell;
    fail(errc::not_found, name_, " has no column \"", header, "\"; it has ",
         has_header() ? all : "no header");
  }

  // With no header, the label can be only the one cell beside the path.
  [[nodiscard]] std::optional<std::size_t> column_beside(std::size_t path) const {
    std::optional<std::size_t> other;
    for (std::size_t column = 0; column < width_; ++column) {
      if (column == path || layout_.first.cell(column).empty()) continue;
      if (other) refuse(layout_.first, "there are ", width_, " columns and no header; add one");
      other = column;
    }
    return other;
  }

  [[nodiscard]] bool is_comment(const table_row& row) const {
    const std::string_view path = row.cell(*layout_.path_column);
    if (!row.cell(0).starts_with('#')) return false;
    if (*layout_.path_column != 0) return row.cell(0).starts_with("# ") || path.empty();
    return (path.starts_with("# ") || !has_image_extension(path)) && !stamp_of(images_.root / path);
  }

  // A spreadsheet's row of totals, or the end of a block pasted from Markdown.
  [[nodiscard]] bool is_footer(const table_row& row) const {
    const std::string_view path = row.cell(*layout_.path_column);
    if (has_image_extension(path)) return false;
    const std::string first = column_key(row.cell(0));
    const bool is_total = first == "total" || first == "totals" || first == "grandtotal";
    return (is_total || first == "```") && (path.empty() || !stamp_of(images_.root / path));
  }

  [[nodiscard]] bool repeats_header(const table_row& row) const {
    return !has_image_extension(row.cell(*layout_.path_column)) &&
           std::ranges::equal(row.cells, layout_.header.cells, {}, column_key, column_key);
  }

  void add(const table_row& row) {
    if (row.cells.size() > width_) {
      refuse(row, "there are ", row.cells.size(), " cells where ", width_,
             " are expected; put quotes around a cell that holds the delimiter");
    }
    const std::string_view path = row.cell(*layout_.path_column);
    std::string name = portable_name(path);
    if (name.empty()) refuse(row, "the path is missing");
    if (path.find('\n') != std::string_view::npos) {
      refuse(row, "the path runs over several lines; is a quote left open?");
    }
    images_.names.push_back(has_image_extension(name) ? std::move(name) : image_for(name, row));
    if (label_column_) labels_.add(row.cell(*label_column_), row.line);
    for (auto& [column, cells] : others_) cells.emplace_back(row.cell(column));
  }

  [[nodiscard]] std::string portable_name(std::string_view path) const {
    std::string name{path};
    if (name.find('\\') != std::string::npos && !stamp_of(images_.root / name)) {
      std::replace(name.begin(), name.end(), '\\', '/');
    }
    while (name.starts_with("./")) name.erase(0, name.find_first_not_of('/', 1));
    if (starts_at_root_) name.erase(0, name.find_first_not_of('/'));
    return name;
  }

  // What is not found stays as it is, and is reported with the other bad images.
  std::string image_for(const std::string& id, const table_row& row) {
    if (std::error_code absent; std::filesystem::is_regular_file(images_.root / id, absent))
      return id;
    if (!ids_) ids_.emplace(images_.root);
    const std::vector<std::string> found = ids_->find(id);
    if (found.size() > 1) {
      refuse(row, id, " could be ", found[0], " or ", found[1],
             "; give the folder that is meant as `root`, or write the extension");
    }
    return found.empty() ? id : found.front();
  }

  void add_other_columns() {
    std::set<std::string> taken{"image", "label", "name"};
    if (!images_.masks.empty()) taken.insert("mask");
    for (auto& [column, cells] : others_) {
      std::string name = field_name_of(layout_.header.cell(column));
      if (name.empty() && std::ranges::all_of(cells, &std::string::empty)) continue;
      if (name.empty()) name = "column";
      while (!taken.insert(name).second) name += concat("_", column + 1);
      images_.columns.push_back(typed_column(std::move(name), std::move(cells), layout_.delimiter));
    }
  }

  template <class... Parts>
  [[noreturn]] void refuse(const table_row& row, const Parts&... cause) const {
    fail(errc::corrupt, name_, ", line ", row.line, ": ", cause...);
  }

  std::string name_;
  std::string text_;
  manifest_layout layout_;
  std::size_t width_ = 0;
  std::optional<std::size_t> label_column_;
  std::optional<std::size_t> mask_column_;
  bool is_mask_column_given_ = false;
  bool starts_at_root_ = false;  // DeepLab's lists have "/JPEGImages/a.jpg" under the root.
  std::multimap<std::size_t, std::string> faults_;
  label_collector labels_;
  std::map<std::size_t, std::vector<std::string>> others_;
  std::optional<image_ids> ids_;
  image_list images_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MANIFEST_READER_HPP
