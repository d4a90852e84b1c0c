// Builds a .mill file in one pass over samples, whose key may be known only at the end.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_STREAM_BUILD_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_STREAM_BUILD_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/core/detail/parallel.hpp"
#include "millrace/dataset/detail/prepare/dataset_slot.hpp"
#include "millrace/dataset/detail/prepare/record_converter.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/sample_stream.hpp"
#include "millrace/record/detail/mill/record.hpp"
#include "millrace/record/detail/mill/schema.hpp"
#include "millrace/record/writer.hpp"

namespace millrace::inline v1::detail {

/// `value`, with its contents copied into `buffer`.
inline field_value kept_in(read_buffer& buffer, const field_value& value) {
  if (value.kind() == field_kind::integer || value.kind() == field_kind::real) return value;
  const std::span<std::byte> copy = buffer.allocate(value.bytes().size());
  std::copy(value.bytes().begin(), value.bytes().end(), copy.begin());
  return value.over(copy);
}

template <class... OnUse>
class stream_build {
 public:
  stream_build(const sample_stream& samples, const prepare_options& options,
               const cache_store& store, const decoder_ref& codec, const encoder_ref& compressor,
               executor_ref threads)
      : samples_{&samples},
        fields_{samples.schema.fields},
        options_{&options},
        store_{&store},
        guard_{options.output},
        threads_{threads},
        converter_{samples.schema, record_origin::caller, options, store, codec, compressor},
        results_{store, "images", converter_.steps().id()} {}

  prepared_dataset run() {
    std::optional<finished_dataset> done;
    try {
      done = samples_->key ? build_by_key(*samples_->key) : build_by_content();
    } catch (...) {
      keep_results({});
      throw;
    }
    if (!done) fail(errc::mismatch, "the prepared file was removed or replaced at once");
    after_output([&] { keep_results(done->records.path()); });
    return std::move(*done).with_report(report_);
  }

 private:
  std::optional<finished_dataset> build_by_key(const cache_key& given) {
    check_files_of(given, guard_);
    const resolved_key resolved{*store_, given, options_->stop};
    const dataset_slot slot{*store_, key_with("key", resolved.id()), given.name(), *options_};
    const auto vet = [&](const finished_dataset& known) {
      check_unread_inputs();
      const std::size_t count = known.records.size() + known.notes.skipped.size();
      if (!samples_->size_is_exact || count == samples_->expected_size) return;
      fail(errc::mismatch, "the `key` stands for ", count, " samples, not ",
           samples_->expected_size, ": change it");
    };
    if (std::optional<finished_dataset> found = slot.find(vet)) return found;
    return slot.find_or_write([&](const std::filesystem::path& path) {
      record_writer writer{path, converter_.described()};
      write_all(writer);
      resolved.check_unchanged(options_->stop);
      return finish(writer);
    });
  }

  // Only the samples can say whether the output is one of their files, unless it is a dataset.
  void check_unread_inputs() {
    const auto open_output = [&] { const record_reader<> records{options_->output}; };
    if (!stamp_of(options_->output) || attempt(open_output)) return;
    converted_record record;
    std::string name;
    while (take(record, name)) {
    }
  }

  // The file is written before its key is known, and is dropped if the cache has it after all.
  std::optional<finished_dataset> build_by_content() {
    std::optional<draft_file> draft;
    if (options_->output.empty()) draft.emplace(*store_, entry_name{"samples", {}});
    record_writer writer{draft ? draft->path() : options_->output, converter_.described()};
    write_all(writer);
    const dataset_slot slot{*store_, key_with("samples", content_.result()),
                            samples_->schema.summary(), *options_};
    return slot.find_or_write([&](const std::filesystem::path& path) {
      build_notes notes = finish(writer);
      std::error_code failure;
      if (draft) std::filesystem::rename(draft->path(), path, failure);
      if (failure) fail_on_file("write to", store_->path(), failure.value());
      return notes;
    });
  }

  [[nodiscard]] cache_key key_with(const std::string& name, digest samples) const {
    return converter_.key()
        .add(name, samples)
        .add("classes", samples_->schema.classes)
        .add("metadata", hash(mill::encode_metadata(samples_->schema)));
  }

  build_notes finish(record_writer& writer) const {
    writer.set_classes(samples_->schema.classes);
    return {.identity = writer.finish(), .skipped = skipped_};
  }

  void write_all(record_writer& writer) {
    constexpr std::size_t images_in_a_pack = 16384;
    constexpr std::uint64_t enough_bytes = std::uint64_t{64} << 20U;
    progress_meter preparing{"preparing", samples_->expected_size, *options_};
    std::vector<canvas> pictures(worker_count(threads_, SIZE_MAX));
    const std::size_t batch_size = converter_.records_per_thread * pictures.size();
    std::deque<converted_record> batch;
    std::vector<std::string> names;
    attempt([&] { results_.refresh(); });
    std::size_t published = 0;
    for (bool more = true; more;) {
      std::size_t count = 0;
      const std::uint64_t start = report_.source_bytes_read;
      const auto has_room = [&] {
        const std::uint64_t bytes = report_.source_bytes_read - start;
        // The first batch grows until its masks show their fill.
        if (start == 0 && converter_.wants_masks() && bytes < 4 * enough_bytes) return true;
        return count < batch_size && (count < pictures.size() || bytes < enough_bytes);
      };
      for (; has_room(); ++count) {
        if (count == batch.size()) {
          batch.emplace_back();
          names.emplace_back();
        }
        more = take(batch[count], names[count]);
        if (!more) break;
        if (start == 0) converter_.probe(batch[count]);
      }
      for_each_index(threads_, count, [&](std::size_t i, std::size_t worker) {
        if (!batch[i].failure) {
          batch[i].failure =
              failure_of([&] { converter_.convert(batch[i], pictures[worker], &results_); });
        }
        preparing.advance();
      });
      for (std::size_t i = 0; i < count; ++i) {
        if (batch[i].failure) {
          skipped_.push_back({names[i], *batch[i].failure});
          continue;
        }
        converter_.check_alignment(batch[i]);
        writer.add(batch[i].values);
        report_.decoded += batch[i].was_decoded ? 1U : 0U;
        report_.source_bytes += batch[i].bytes_read;
      }
      if (report_.decoded - published >= images_in_a_pack) {
        publish_results();
        published = report_.decoded;
      }
    }
    if (taken_ == 0) fail(errc::invalid_argument, "there are no samples to prepare");
    converter_.settle("the samples", writer, skipped_);
  }

  // Copies the next sample into `record`, and adds it to the content.
  bool take(converted_record& record, std::string& name) {
    throw_if_stopped(options_->stop, "preparing");
    std::vector<field_value>& values = record.values;
    values.clear();
    record.failure.reset();
    bool more = true;
    try {
      more = samples_->next(values);
    } catch (const bad_sample& bad) {
      record.failure = bad.what();
    }
    while (inputs_checked_ < samples_->inputs.size())
      guard_.check(samples_->inputs[inputs_checked_++]);
    if (!more) return false;
    name = concat("sample ", taken_++);
    if (record.failure) {
      content_.update(bytes_of_value(hash(*record.failure)));
      return true;
    }
    if (values.size() != fields_.size()) {
      fail(errc::mismatch, name, " has ", values.size(), " values, but the fields are ",
           samples_->schema.summary());
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string cause = mill::misfit(fields_[i], values[i]);
      if (!cause.empty()) fail(errc::mismatch, name, ": field \"", fields_[i].name, "\" ", cause);
    }
    record.buffer.clear();
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = kept_in(record.buffer, values[i]);
      report_.source_bytes_read += values[i].bytes().size();
      if (fields_[i] == field::text("name")) name += concat(" (", values[i].text(), ")");
    }
    record.image_file = take_file(converter_.image_field(), record.buffer);
    record.mask_file = take_file(converter_.mask_field(), record.buffer);
    if (samples_->key) return true;
    head_.resize(mill::head_size(fields_));
    mill::encode_head(fields_, values, head_.data());
    content_.update(head_);
    for (const field_value& value : values) content_.update(value.bytes());
    return true;
  }

  // Copies the file that may stand for a field's pixels, and adds it to the content.
  std::span<const std::byte> take_file(std::optional<std::size_t> field, read_buffer& buffer) {
    if (!field || !samples_->file_of || !converter_.steps().may_keep_files()) return {};
    const std::span<const std::byte> file = samples_->file_of(*field);
    if (file.empty()) return {};
    content_.update(bytes_of_value(hash(file, *field)));
    report_.source_bytes_read += file.size();
    return kept_in(buffer, file).bytes();
  }

  void publish_results() {
    converter_.steps().check_step_files();
    attempt([&] { results_.publish(); });
  }

  void keep_results(const std::filesystem::path& spared) {
    attempt([&] { publish_results(); });
    store_->account_for(results_.published_bytes(), spared);
  }

  const sample_stream* samples_;
  std::vector<field> fields_;
  const prepare_options* options_;
  const cache_store* store_;
  output_guard guard_;
  std::size_t inputs_checked_ = 0;
  executor_ref threads_;
  record_converter<> converter_;
  pack_store results_;
  hasher content_;
  std::vector<std::byte> head_;
  std::size_t taken_ = 0;
  std::vector<bad_file> skipped_;
  prepare_report report_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_STREAM_BUILD_HPP
