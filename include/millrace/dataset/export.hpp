// Writes a dataset out as files that NumPy reads.
#ifndef MILLRACE_DATASET_EXPORT_HPP
#define MILLRACE_DATASET_EXPORT_HPP

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/draft_folder.hpp"
#include "millrace/core/npy.hpp"
#include "millrace/dataset/decoder_ref.hpp"
#include "millrace/dataset/decoding_policies.hpp"
#include "millrace/dataset/field_choice.hpp"
#include "millrace/dataset/stage.hpp"
#include "millrace/image/stb_decoder.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1 {

struct export_options {
  decode_options decoding = {};  ///< For encoded images. Raw ones are written as they are.
  std::string image_field = {};  ///< By default "image", or the first image.
  std::string label_field = {};  ///< An integer or a real. By default "label", or such as "target".
  progress_callback progress = {};
  std::stop_token stop = {};
};

namespace detail {

inline std::string csv_cell(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string{text};
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

/// With the fewest digits that read back as `number`.
inline std::string csv_number(auto number) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), &digits.back(), number).ptr};
}

class exporter {
 public:
  exporter(const any_source& data, const export_options& options, const decoder_ref& codec)
      : data_{data},
        options_{&options},
        codec_{&codec},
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
    stage exporting{"exporting", data_.size(), *options_};
    std::vector<Label> labels(data_.size(), -1);
    std::vector<std::string> lines(data_.size());
    std::vector<canvas> pictures(worker_count(threads, data_.size()));
    std::vector<read_buffer> buffers(pictures.size());
    for_each_index(threads, data_.size(), [&](std::size_t index, std::size_t worker) {
      const record_view record = data_.read(index, buffers[worker]);
      const stored_image raw = pixels_of(index, record, buffers[worker], pictures[worker]);
      const std::array shape{raw.height, raw.width, raw.channels};
      draft.write(file_name(index), {bytes_of_text(npy_preamble<std::uint8_t>(shape)), raw.bytes});
      if (label_) labels[index] = (record[*label_].*as_label)();
      lines[index] = concat(file_name(index), ',', name_ ? csv_cell(record[*name_].text()) : "",
                            ',', label_ ? csv_number(labels[index]) : "", '\n');
      exporting.advance();
    });
    draft.write("labels.npy", {bytes_of_text(npy_preamble<Label>(std::array{labels.size()})),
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
      codec_->open(picture, stored, buffer, options_->decoding);
      const image_view view = picture.pixels();
      return {std::as_bytes(std::span{view.data(), view.row_bytes() * view.height()}),
              image_encoding::raw, view.width(), view.height(), view.channels()};
    } catch (const error& cause) {
      fail(cause.code(), "cannot decode ", data_.record_name(index), ": ", cause.what());
    }
  }

  any_source data_;
  const export_options* options_;
  const decoder_ref* codec_;
  std::optional<std::size_t> image_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> name_;
};

}  // namespace detail

/// Writes `0.npy`, `1.npy` and so on (uint8, HWC), `labels.npy` (int64, or -1 for no label;
/// float64 if labels are reals) and `index.csv` into `folder`, which is created if need be. If a
/// record fails, none is written.
/// `policies` are a Decoder and an Executor, each optional, in any order.
template <class... Policies>
void export_dataset(const any_source& data, const std::filesystem::path& folder,
                    const export_options& options = {}, const Policies&... policies) {
  const auto [codec, threads] = detail::decoding_policies<Policies...>{policies...};
  const detail::decoder_ref any_codec{codec};
  detail::exporter{data, options, any_codec}.run(folder, threads);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_EXPORT_HPP
