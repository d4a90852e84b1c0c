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
#include "millrace/dataset/stage.hpp"
#include "millrace/dataset/usual_field.hpp"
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

class exporter {
 public:
  exporter(const any_source& data, const export_options& options, const decoder_ref& codec)
      : data_{data},
        options_{&options},
        codec_{&codec},
        image_{choose_field(data.schema(), options.image_field, "image", field_kind::image)},
        real_label_{real_label(data.schema(), options.label_field)},
        label_{real_label_ ? std::nullopt
                           : choose_field(data.schema(), options.label_field, "label",
                                          field_kind::integer)},
        name_{data.schema().find("name")},
        labels_(data.size(), -1),
        real_labels_(real_label_ ? data.size() : 0),
        lines_(data.size()) {
    if (name_ && data.schema().fields[*name_].kind != field_kind::text) name_.reset();
    if (!image_) {
      fail(errc::mismatch, "there are no images to export; the fields are ",
           data.schema().summary());
    }
  }

  void run(const std::filesystem::path& folder, executor_ref threads) {
    const draft_folder draft{folder};
    stage exporting{"exporting", data_.size(), *options_};
    std::vector<canvas> pictures(worker_count(threads, data_.size()));
    std::vector<read_buffer> buffers(pictures.size());
    for_each_index(threads, data_.size(), [&](std::size_t index, std::size_t worker) {
      const record_view record = data_.read(index, buffers[worker]);
      const stored_image raw = pixels_of(index, record, buffers[worker], pictures[worker]);
      const std::array shape{raw.height, raw.width, raw.channels};
      draft.write(file_name(index), {bytes_of_text(npy_preamble<std::uint8_t>(shape)), raw.bytes});
      note(index, record);
      exporting.advance();
    });
    if (real_label_) {
      write_labels(draft, real_labels_);
    } else {
      write_labels(draft, labels_);
    }
    std::string table = "file,name,label\n";
    std::vector<std::string> names;
    for (const std::string& line : lines_) {
      table += line;
      names.push_back(file_name(names.size()));
    }
    draft.write("index.csv", {bytes_of_text(table)});
    names.insert(names.end(), {"labels.npy", "index.csv"});
    draft.publish(names);
  }

 private:
  static std::optional<std::size_t> real_label(const schema& described, const std::string& name) {
    if (name.empty()) return usual_field(described, "label", field_kind::real);
    const std::size_t at = described.index_of(name);
    return described.fields[at].kind == field_kind::real ? std::optional{at} : std::nullopt;
  }

  static std::string file_name(std::size_t index) { return std::to_string(index) + ".npy"; }

  template <class T>
  static void write_labels(const draft_folder& draft, const std::vector<T>& labels) {
    draft.write("labels.npy", {bytes_of_text(npy_preamble<T>(std::array{labels.size()})),
                               std::as_bytes(std::span{labels})});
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

  void note(std::size_t index, const record_view& record) {
    std::array<char, 32> digits{};
    const auto keep = [&](auto label, auto& all) {
      all[index] = label;
      std::to_chars(digits.data(), &digits.back(), label);
    };
    if (label_) keep(record[*label_].integer(), labels_);
    if (real_label_) keep(record[*real_label_].real(), real_labels_);
    lines_[index] = concat(file_name(index), ',', name_ ? csv_cell(record[*name_].text()) : "", ',',
                           std::string_view{digits.data()}, '\n');
  }

  any_source data_;
  const export_options* options_;
  const decoder_ref* codec_;
  std::optional<std::size_t> image_;
  std::optional<std::size_t> real_label_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> name_;
  std::vector<std::int64_t> labels_;
  std::vector<double> real_labels_;
  std::vector<std::string> lines_;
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
