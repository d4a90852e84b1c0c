// Writes the files of an export.
#ifndef MILLRACE_DATASET_DETAIL_EXPORTER_HPP
#define MILLRACE_DATASET_DETAIL_EXPORTER_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/npy_file.hpp"
#include "millrace/core/detail/numpy_code.hpp"
#include "millrace/core/detail/parallel.hpp"
#include "millrace/core/os/draft_folder.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/detail/open_stored.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/export.hpp"

namespace millrace::inline v1::detail {

inline std::string csv_cell(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string{text};
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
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
        name_{data.schema().find("name")} {
    if (name_ && data.schema().fields[*name_].kind != field_kind::text) name_.reset();
    if (!image_) {
      fail(errc::mismatch, "there are no images to export; the fields are ",
           data.schema().summary());
    }
  }

  void run(const std::filesystem::path& folder, executor_ref threads) const {
    if (label_ && data_.schema().fields[*label_].kind == field_kind::real) {
      write_all(folder, threads, &field_value::real);
    } else {
      write_all(folder, threads, &field_value::integer);
    }
  }

 private:
  static std::string file_name(std::size_t index) { return std::to_string(index) + ".npy"; }

  template <class Label>
  void write_all(const std::filesystem::path& folder, executor_ref threads,
                 Label (field_value::*as_label)() const) const {
    const draft_folder draft{folder};
    progress_meter exporting{"exporting", data_.size(), *options_};
    std::vector<Label> labels(data_.size(), -1);
    std::vector<std::string> lines(data_.size());
    std::vector<canvas> pictures(worker_count(threads, data_.size()));
    std::vector<read_buffer> buffers(pictures.size());
    for_each_index(threads, data_.size(), [&](std::size_t index, std::size_t worker) {
      const record_view record = data_.read(index, buffers[worker]);
      const stored_image raw = pixels_of(index, record, buffers[worker], pictures[worker]);
      const std::array shape{raw.height, raw.width, raw.channels};
      draft.write(file_name(index),
                  {bytes_of_text(npy_preamble(numpy_code<std::uint8_t>(), shape)), raw.bytes});
      if (label_) labels[index] = (record[*label_].*as_label)();
      lines[index] = concat(file_name(index), ',', name_ ? csv_cell(record[*name_].text()) : "",
                            ',', label_ ? exact_text(labels[index]) : "", '\n');
      exporting.advance();
    });
    draft.write("labels.npy",
                {bytes_of_text(npy_preamble(numpy_code<Label>(), std::array{labels.size()})),
                 std::as_bytes(std::span{labels})});
    std::string table = "file,name,label\n";
    std::vector<std::string> names;
    for (const std::string& line : lines) {
      table += line;
      names.push_back(file_name(names.size()));
    }
    draft.write("index.csv", {bytes_of_text(table)});
    names.insert(names.end(), {"labels.npy", "index.csv"});
    draft.publish(names);
  }

  stored_image pixels_of(std::size_t index, const record_view& record, read_buffer& buffer,
                         canvas& picture) const {
    const stored_image stored = record[*image_].image();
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

  any_source data_;
  const export_options* options_;
  decoder_ref codec_;
  std::optional<std::size_t> image_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> name_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_EXPORTER_HPP
