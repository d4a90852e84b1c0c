// Builds a .mill file from the records of any source.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_CONVERSION_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_CONVERSION_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/parallel.hpp"
#include "millrace/dataset/detail/prepare/dataset_slot.hpp"
#include "millrace/dataset/detail/prepare/record_converter.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/record/any_source.hpp"
#include "millrace/record/detail/read_interrupt.hpp"
#include "millrace/record/writer.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
class conversion {
 public:
  conversion(const any_source& data, const prepare_options& options, const cache_store& store,
             const decoder_ref& codec, const encoder_ref& compressor, executor_ref threads)
      : data_{data},
        options_{&options},
        store_{&store},
        threads_{threads},
        converter_{data.schema(), record_origin::dataset, options, store, codec, compressor} {}

  prepared_dataset run() {
    const cache_key key =
        converter_.key().add("records", data_.identity()).add("classes", data_.schema().classes);
    const dataset_slot slot{*store_, key, data_.size() == 0 ? "" : data_.record_name(0), *options_};
    finished_dataset done = slot.obtain([&](const auto& path) { return write_records(path); });
    report_.reused = done.changes.empty() ? done.records.size() : 0;
    report_.skipped = std::move(done.notes.skipped);
    report_.changes = std::move(done.changes);
    report_.source_bytes = data_.stored_bytes();
    return {done.records, std::move(report_)};
  }

 private:
  /// Nothing if it must be done again.
  std::optional<build_notes> write_records(const std::filesystem::path& path) {
    report_ = {};
    record_writer writer{path, converter_.described()};
    progress_meter converting{"converting", data_.size(), *options_};
    std::vector<canvas> pictures(worker_count(threads_, data_.size()));
    std::vector<converted_record> batch(converter_.records_per_thread * pictures.size());
    std::vector<std::size_t> indices;
    build_notes notes;
    for (std::size_t begin = 0; begin < data_.size(); begin += batch.size()) {
      indices.resize(std::min(batch.size(), data_.size() - begin));
      std::iota(indices.begin(), indices.end(), begin);
      data_.prefetch(indices);
      for_each_index(threads_, indices.size(), [&](std::size_t i, std::size_t worker) {
        batch[i].failure = try_convert(indices[i], pictures[worker], batch[i]);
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
        converter_.check_alignment(batch[i]);
        writer.add(batch[i].values);
        report_.decoded += batch[i].was_decoded ? 1U : 0U;
        report_.source_bytes_read += batch[i].bytes_read;
      }
    }
    if (converter_.reconsider()) return std::nullopt;
    converter_.settle("the dataset", writer, notes.skipped);
    notes.identity = writer.finish();
    return notes;
  }

  /// What is wrong with the record, if anything. A server's failure is not the record's.
  std::optional<std::string> try_convert(std::size_t index, canvas& picture,
                                         converted_record& result) {
    const read_interrupt when_stopped{[this] { throw_if_stopped(options_->stop, "converting"); }};
    try {
      convert(index, picture, result);
      return std::nullopt;
    } catch (const error& failure) {
      if (was_interrupted(failure, data_.is_remote())) throw;
      return failure.what();
    }
  }

  void convert(std::size_t index, canvas& picture, converted_record& record) {
    record.values.clear();
    const std::span<const field_value> values = data_.read(index, record.buffer).values();
    record.values.assign(values.begin(), values.end());
    converter_.convert(record, picture);
  }

  any_source data_;
  const prepare_options* options_;
  const cache_store* store_;
  executor_ref threads_;
  record_converter<> converter_;
  prepare_report report_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_CONVERSION_HPP
