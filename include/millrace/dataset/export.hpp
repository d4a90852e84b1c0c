// Writes a dataset out as files that NumPy reads.
#ifndef MILLRACE_DATASET_EXPORT_HPP
#define MILLRACE_DATASET_EXPORT_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "millrace/cache/entry_name.hpp"
#include "millrace/core/npy.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/dataset/decoder_ref.hpp"
#include "millrace/dataset/stage.hpp"
#include "millrace/image/stb_decoder.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1 {

struct export_options {
  decode_options decoding = {};  ///< For encoded images. Raw ones are written as they are.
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

/// Files that gather in a hidden folder, and move to the one asked for only when all are whole.
class draft_folder {
 public:
  explicit draft_folder(const std::filesystem::path& target)
      : target_{target}, path_{target / concat(temporary_prefix, unique_number())} {
    std::error_code failure;
    target_is_new_ = !std::filesystem::exists(target, failure);
    std::filesystem::create_directories(path_, failure);
    if (failure) fail_on_file("create", target, failure.value());
  }
  draft_folder(const draft_folder&) = delete;
  draft_folder& operator=(const draft_folder&) = delete;
  ~draft_folder() {
    std::error_code not_empty;
    std::filesystem::remove_all(path_, not_empty);
    if (target_is_new_) std::filesystem::remove(target_, not_empty);
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

  void publish(const std::string& name) const {
    std::error_code failure;
    std::filesystem::rename(path_ / name, target_ / name, failure);
    if (failure) fail_on_file("replace", target_ / name, failure.value());
  }

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  bool target_is_new_ = false;
};

class exporter {
 public:
  exporter(const any_source& data, const export_options& options, const decoder_ref& codec)
      : data_{data},
        options_{&options},
        codec_{&codec},
        image_{position_of("image", field_kind::image)},
        label_{position_of("label", field_kind::integer)},
        name_{position_of("name", field_kind::text)},
        labels_{tensor<std::int64_t, 1>::from_shape({data.size()})},
        lines_(data.size()) {
    if (!image_) image_ = data.schema().find(field_kind::image);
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
      write_image(draft.path() / file_name(index),
                  pixels_of(index, record, buffers[worker], pictures[worker]));
      note(index, record);
      exporting.advance();
    });
    std::string table = "file,name,label\n";
    for (const std::string& line : lines_) table += line;
    write_file(draft.path() / "index.csv", bytes_of_text(table));
    write_npy(draft.path() / "labels.npy", labels_);

    for (std::size_t index = 0; index < data_.size(); ++index) draft.publish(file_name(index));
    draft.publish("labels.npy");
    draft.publish("index.csv");
  }

 private:
  static std::string file_name(std::size_t index) { return std::to_string(index) + ".npy"; }

  [[nodiscard]] std::optional<std::size_t> position_of(std::string_view name,
                                                       field_kind kind) const {
    const std::optional<std::size_t> found = data_.schema().find(name);
    return found && data_.schema().fields[*found].kind == kind ? found : std::nullopt;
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

  static void write_image(const std::filesystem::path& path, const stored_image& raw) {
    const auto* values = reinterpret_cast<const std::uint8_t*>(raw.bytes.data());
    write_npy(path, xt::adapt(values, raw.bytes.size(), xt::no_ownership(),
                              std::array{raw.height, raw.width, raw.channels}));
  }

  void note(std::size_t index, const record_view& record) {
    labels_(index) = label_ ? record[*label_].integer() : -1;
    lines_[index] = concat(file_name(index), ',', name_ ? csv_cell(record[*name_].text()) : "", ',',
                           label_ ? std::to_string(labels_(index)) : "", '\n');
  }

  any_source data_;
  const export_options* options_;
  const decoder_ref* codec_;
  std::optional<std::size_t> image_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> name_;
  tensor<std::int64_t, 1> labels_;
  std::vector<std::string> lines_;
};

}  // namespace detail

/// Writes `0.npy`, `1.npy` and so on (uint8, HWC), `labels.npy` (int64, or -1 for no label) and
/// `index.csv` into `folder`, which is created if need be. If a record fails, none is written.
template <decoder Decoder = stb_decoder, executor Executor = thread_pool>
void export_dataset(const any_source& data, const std::filesystem::path& folder,
                    const export_options& options = {}, const Decoder& codec = {},
                    const Executor& threads = {}) {
  const detail::decoder_ref any_codec{codec};
  detail::exporter{data, options, any_codec}.run(folder, threads);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_EXPORT_HPP
