// Writes the files of an export.
#ifndef MILLRACE_DATASET_DETAIL_EXPORTER_HPP
#define MILLRACE_DATASET_DETAIL_EXPORTER_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/os/draft_folder.hpp"
#include "millrace/dataset/detail/exported_targets.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/detail/open_stored.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/detail/value_range_check.hpp"
#include "millrace/dataset/export.hpp"
#include "millrace/dataset/rasters.hpp"
#include "millrace/record/detail/announce.hpp"
#include "millrace/record/detail/numpy_type.hpp"
#include "millrace/record/output_guard.hpp"

namespace millrace::inline v1::detail {

inline constexpr std::string_view index_header = "file,name,label";

/// `text` as a cell that a spreadsheet shows as text. An apostrophe keeps it from being a formula.
inline std::string csv_cell(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool needs_guard =
      first != std::string_view::npos && text.find_first_of("=+-@'\t\r\n") == first;
  std::string cell = needs_guard ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;\t\"\r\n") == std::string_view::npos ? cell : '"' + cell + '"';
}

/// Refuses a folder that holds anything but an export, whole or interrupted.
inline void check_export_target(const std::filesystem::path& folder) {
  if (!stamp_of(folder)) return;
  const auto refuse = [&](const auto&... cause) {
    fail(errc::invalid_argument, "cannot export to ", folder.native(), ": ", cause...,
         "; name a new or empty folder");
  };
  if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
    refuse("it is no folder");
  bool interrupted = false;
  std::string any_file;
  std::optional<std::size_t> last;
  std::map<std::string_view, std::string> by_column;  // Files that the index has to announce.

  open_folder{folder}.list([&](const open_folder::entry& entry) {
    const std::string_view name = entry.name;
    if (name.starts_with(temporary_prefix)) {
      interrupted = true;
      return;
    }
    if (name == ".DS_Store" || name == "Thumbs.db") return;
    const auto number = parse_number<std::size_t>(name.substr(0, name.find('.')));
    const bool is_sample = number && name == concat(*number, ".npy");
    last = std::max(last, number);
    const std::string_view column = number && name == concat(*number, ".mask.npy")   ? ",mask"
                                    : name == "boxes.npy" || name == "box_crowd.npy" ? ",boxes"
                                    : name == "points.npy"                           ? ",points"
                                                                                     : "";
    if (!column.empty()) by_column[column] = name;
    if (entry.is_folder || entry.is_link ||
        !(is_sample || !column.empty() || name == "labels.npy" || name == "index.csv")) {
      refuse("it holds ", name, ", which no export made");
    }
    any_file = name;
  });
  if (!stamp_of(folder / "index.csv")) {
    if (!any_file.empty() && !interrupted) refuse("it holds ", any_file, ", which no export made");
    return;
  }
  const std::string rows{characters_of(read_file(folder / "index.csv"))};
  std::string header{index_header};
  for (const std::string_view column : {",mask", ",boxes", ",points"}) {
    if (rows.starts_with(concat(header, column))) {
      header += column;
    } else if (by_column.contains(column)) {
      refuse("it holds ", by_column[column], ", which no export made");
    }
  }
  if ((rows != header + '\n' && !rows.starts_with(header + "\n0.npy,")) ||
      !stamp_of(folder / "labels.npy")) {
    refuse("it holds index.csv, which no export made");
  }
  if (last && rows.rfind(concat('\n', *last, ".npy,")) == std::string::npos)
    refuse("it holds ", *last, ".npy, which no export made");
}

template <class... OnUse>
class exporter {
 public:
  exporter(const any_source& data, const export_options& options, const decoder_ref& codec)
      : data_{data},
        options_{&options},
        codec_{codec},
        image_{choose_image(data.schema(), options.image_field)},
        label_{choose_label(data.schema(), options.label_field, label_kinds::integer_or_real)},
        name_{data.schema().find("name")},
        targets_{target_fields::of(data.schema(), image_)},
        raster_{raster_fields::of(data.schema(), image_).image} {
    if (name_ && data.schema().fields[*name_].kind != field_kind::text) name_.reset();
    if (!image_) {
      fail(errc::mismatch, "there are no images to export; the fields are ",
           data.schema().summary());
    }
  }

  void run(const std::filesystem::path& folder, executor_ref threads) const {
    if (!raster_) check_dataset_range(data_, *image_, codec_, options_->decoding);
    if (label_ && data_.schema().fields[*label_].kind == field_kind::real) {
      write_all(folder, threads, &field_value::real);
    } else {
      write_all(folder, threads, &field_value::integer);
    }
  }

 private:
  static std::string file_name(std::size_t index) { return std::to_string(index) + ".npy"; }

  template <class Label>
  static std::string label_cell(Label label) {
    return std::isfinite(label) ? exact_text(label) : csv_cell(exact_text(label));
  }

  template <class Label>
  void write_all(const std::filesystem::path& folder, executor_ref threads,
                 Label (field_value::*as_label)() const) const {
    output_guard{folder}.check_all(data_.inputs());
    check_export_target(folder);
    const draft_folder draft{folder};
    progress_meter exporting{"exporting", data_.size(), *options_};
    std::vector<Label> labels(data_.size(), -1);
    std::vector<std::string> lines(data_.size());
    std::vector<canvas> pictures(worker_count(threads, data_.size()));
    std::vector<read_buffer> buffers(pictures.size());
    exported_targets<> targets{targets_, data_.size()};
    for_each_index(threads, data_.size(), [&](std::size_t index, std::size_t worker) {
      announce_in_order(data_, index);
      const record_view record = data_.read(index, buffers[worker]);
      const auto write_pixels = [&](const std::string& name, const stored_image& stored) {
        const stored_image raw = pixels_of(index, stored, buffers[worker], pictures[worker]);
        const std::array shape{raw.height, raw.width, raw.channels};
        draft.write(name,
                    {bytes_of_text(npy_preamble(numpy_code<std::uint8_t>(), shape)), raw.bytes});
      };
      if (raster_) {
        write_planes(draft, index, *raster_, record[*image_]);
      } else {
        write_pixels(file_name(index), record[*image_].image());
      }
      record_targets found;
      if (const auto cause = failure_of([&] { found = targets_.read(record); })) {
        fail(errc::corrupt, "cannot export ", data_.record_name(index), ": ", *cause);
      }
      if (index_mask mask;
          found.mask && attempt([&] { decode_mask(*found.mask, mask, options_->decoding); })) {
        targets.write_mask(draft, index, mask);
      } else if (found.mask && !found.mask->bytes.empty()) {
        write_pixels(targets.mask_name(index),
                     *found.mask);  // It is a picture, and holds no indices.
      }
      if (label_) labels[index] = (record[*label_].*as_label)();
      lines[index] =
          concat(file_name(index), ',', name_ ? csv_cell(record[*name_].text()) : "", ',',
                 label_ ? label_cell(labels[index]) : "", targets.add(index, found), '\n');
      exporting.advance();
    });
    write_array<Label>(draft, "labels.npy", labels, std::array{labels.size()});
    targets.write_tables(draft);
    std::string table = concat(index_header, targets.header(), '\n');
    for (const std::string& line : lines) table += line;
    draft.write("index.csv", {bytes_of_text(table)});

    std::vector<std::size_t> all(data_.size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    data_.check_unchanged(all);
    check_export_target(folder);  // Again, since the export may have taken hours.
    draft.publish("index.csv");
  }

  stored_image pixels_of(std::size_t index, const stored_image& stored, read_buffer& buffer,
                         canvas& picture) const {
    if (stored.encoding == image_encoding::raw) return stored;
    try {
      open_stored(picture, stored, buffer, codec_, options_->decoding);
      const image_view view = picture.pixels();
      return {std::as_bytes(std::span{view.data(), view.row_bytes() * view.height()}),
              image_encoding::raw, view.width(), view.height(), view.channels()};
    } catch (const error& cause) {
      fail(cause.code(), "cannot decode ", data_.record_name(index), ": ", cause.what());
    }
  }

  void write_planes(const draft_folder& draft, std::size_t index, const raster_field& field,
                    const field_value& value) const {
    raster scratch;
    raster_view planes;
    if (const auto cause =
            failure_of([&] { planes = field.read(value, scratch, options_->decoding); }))
      fail(errc::corrupt, "cannot decode ", data_.record_name(index), ": ", *cause);
    std::vector<std::byte> values(planes.bytes());
    write_raster(planes, values.data(), layout::hwc);
    const std::array shape{planes.size.height, planes.size.width, planes.channels};
    draft.write(file_name(index),
                {bytes_of_text(npy_preamble(numpy_code(planes.element), shape)), values});
  }

  any_source data_;
  const export_options* options_;
  decoder_ref codec_;
  std::optional<std::size_t> image_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> name_;
  target_fields targets_;
  std::optional<raster_field> raster_;  // Set if the image is one.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_EXPORTER_HPP
