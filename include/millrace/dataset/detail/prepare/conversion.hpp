// Builds a .mill file from the records of any source, with the recipe applied to their image.
// Any further image may be a mask, which a resize would blend, so it is kept as it is.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_CONVERSION_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_CONVERSION_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/parallel.hpp"
#include "millrace/dataset/detail/augmented_names.hpp"
#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/detail/prepare/dataset_slot.hpp"
#include "millrace/dataset/detail/prepare/recipe.hpp"
#include "millrace/dataset/detail/prepare/verdict.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/record/any_source.hpp"
#include "millrace/record/writer.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class conversion {
 public:
  conversion(const any_source& data, const prepare_options& options, const cache_store& store,
             const decoder_ref& codec, executor_ref threads)
      : data_{data},
        image_field_{choose_image(data.schema(), options.image_field)},
        options_{&options},
        store_{&store},
        threads_{threads},
        recipe_{options, codec, store} {
    if (!recipe_.keeps_originals()) check_pixels_may_change();
  }

  prepared_dataset run() {
    const cache_key key =
        recipe_.dataset_key()
            .add("records", data_.identity())
            .add("fields", data_.schema().summary())
            .add("image field", image_field_ ? data_.schema().fields[*image_field_].name : "")
            .add("classes", data_.schema().classes);
    const dataset_slot slot{*store_, key, data_.size() == 0 ? "" : data_.record_name(0), *options_};
    const auto write = [&](const std::filesystem::path& path) { return write_records(path); };

    std::optional<finished_dataset> done = slot.find();
    for (int tries = 0; !done && tries < 3; ++tries) done = slot.find_or_write(write);
    if (!done) fail(errc::mismatch, "the converted file keeps being removed or replaced");
    report_.reused = done->changes.empty() ? done->records.size() : 0;
    report_.skipped = std::move(done->notes.skipped);
    report_.changes = std::move(done->changes);
    return {done->records, std::move(report_)};
  }

 private:
  struct converted_record {
    read_buffer buffer;
    std::vector<field_value> values;
    image_result image;
    std::optional<std::string> failure;
    std::uint64_t bytes_read = 0;
    bool was_decoded = false;
  };

  void check_pixels_may_change() const {
    const schema& described = data_.schema();
    if (described.find(augmented::geometry_field)) {
      fail(errc::invalid_argument,
           "the dataset is augmented, and its stored crops would no longer ",
           "fit its images; convert its source, and augment that");
    }
    if (options_->image_field.empty() && !described.find("image") &&
        std::ranges::count(described.fields, field_kind::image, &field::kind) > 1) {
      fail(errc::mismatch,
           "say with image_field (--image-field) which image to work on: the fields are ",
           described.summary());
    }
  }

  build_notes write_records(const std::filesystem::path& path) {
    record_writer writer{path, data_.schema()};
    progress_meter converting{"converting", data_.size(), *options_};
    std::vector<canvas> pictures(worker_count(threads_, data_.size()));
    std::vector<converted_record> batch(records_per_thread * pictures.size());
    std::vector<std::size_t> indices;
    build_notes notes;
    for (std::size_t begin = 0; begin < data_.size(); begin += batch.size()) {
      indices.resize(std::min(batch.size(), data_.size() - begin));
      std::iota(indices.begin(), indices.end(), begin);
      data_.prefetch(indices);
      for_each_index(threads_, indices.size(), [&](std::size_t i, std::size_t worker) {
        batch[i].failure = failure_of([&] { convert(indices[i], pictures[worker], batch[i]); });
        converting.advance();
      });
      data_.check_unchanged(indices);
      for (std::size_t i = 0; i < indices.size(); ++i) {
        if (batch[i].failure) {
          notes.skipped.push_back({data_.record_name(indices[i]), *batch[i].failure});
          // A damaged file has the identity of the whole one, which must not get this result.
          if (batch[i].values.empty()) notes.is_repeatable = false;
          continue;
        }
        writer.add(batch[i].values);
        report_.decoded += batch[i].was_decoded ? 1U : 0U;
        report_.source_bytes_read += batch[i].bytes_read;
      }
    }
    judge_images("the dataset", writer.size(), notes.skipped, options_->on_bad);
    recipe_.check_step_files();
    notes.identity = writer.finish();
    return notes;
  }

  void convert(std::size_t index, canvas& picture, converted_record& record) const {
    record.values.clear();
    const std::span<const field_value> values = data_.read(index, record.buffer).values();
    record.values.assign(values.begin(), values.end());
    record.bytes_read = 0;
    record.was_decoded = false;
    for (const field_value& value : values) record.bytes_read += value.bytes().size();
    if (!image_field_) return;
    const stored_image original = values[*image_field_].image();
    if (original.encoding == image_encoding::raw && recipe_.keeps_originals()) return;
    recipe_.apply(original, record.buffer, picture, record.image);
    record.values[*image_field_] = recipe_.stored(record.image, original);
    record.was_decoded = true;
  }

  // More would even out the threads' loads, and hold more whole images in memory.
  static constexpr std::size_t records_per_thread = 16;

  any_source data_;
  std::optional<std::size_t> image_field_;
  const prepare_options* options_;
  const cache_store* store_;
  executor_ref threads_;
  recipe recipe_;
  prepare_report report_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_CONVERSION_HPP
