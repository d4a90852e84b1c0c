// Builds the .mill file of an image list, doing only the work that the cache has not seen.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_LIST_BUILD_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_LIST_BUILD_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "millrace/dataset/detail/field_choice.hpp"
#include "millrace/dataset/detail/prepare/dataset_slot.hpp"
#include "millrace/dataset/detail/prepare/image_results.hpp"
#include "millrace/dataset/detail/prepare/list_rasters.hpp"
#include "millrace/dataset/detail/prepare/list_targets.hpp"
#include "millrace/dataset/detail/prepare/verdict.hpp"
#include "millrace/dataset/roles.hpp"
#include "millrace/record/detail/mill/schema.hpp"
#include "millrace/record/writer.hpp"

namespace millrace::inline v1::detail {

inline schema schema_of(const image_list& images) {
  constexpr field_kind column_kinds[] = {field_kind::integer, field_kind::real, field_kind::text};
  schema described{.fields = {field::image("image")}, .classes = images.classes};
  if (!images.labels.empty()) described.fields.push_back(field::integer("label"));
  described.fields.push_back(field::text("name"));
  for (const list_column& column : images.columns) {
    const bool has_rasters =
        std::ranges::count(images.rasters, column.name, &raster_role::field) != 0;
    described.fields.push_back(
        {column.name, has_rasters ? field_kind::image : column_kinds[column.values.index()]});
  }
  assign_roles(described, {.rasters = images.rasters});
  return described;
}

inline void check_preparable(const image_list& images, const prepare_options& options) {
  check_consistent(images);
  if (images.names.empty() && images.rejected.empty()) {
    fail(errc::invalid_argument, "the list of images in ", images.root.native(), " is empty");
  }
  choose_image(schema_of(images), options.image_field);  // Refuses any name but "image".
}

class list_build {
 public:
  list_build(const image_list& images, const prepare_options& options, const cache_store& store,
             const decoder_ref& codec, const encoder_ref& compressor, executor_ref threads)
      : images_{&images},
        options_{&options},
        store_{&store},
        threads_{threads},
        schema_{schema_of(images)},
        recipe_{options, codec, compressor, store, raster_fields::of(schema_, 0)},
        files_{images, options, store, threads},
        results_{images, files_, recipe_, options, store, threads},
        targets_{images, files_, recipe_, options, store},
        rasters_{raster_fields::of(schema_, 0), files_, options} {
    targets_.add_fields(schema_);
    if (const std::string flaw = flaw_in(schema_.fields); !flaw.empty()) {
      fail(errc::invalid_argument, "the list's columns cannot be stored: ", flaw);
    }
    mill::check_schema_size(schema_, reader_options{}.max_schema_bytes);
  }

  prepared_dataset run() {
    std::optional<finished_dataset> done;
    if (files_.all_known()) done = current_slot().find();
    if (!done) done = build_keeping_work();
    for (const std::uint64_t pack : done->notes.packs) results_.packs().mark_used(pack);
    return std::move(*done).with_report({.decoded = results_.decoded(),
                                         .source_bytes_read = files_.bytes_read(),
                                         .source_bytes = files_.total_bytes()});
  }

 private:
  struct file_changed {
    std::size_t index;
  };
  struct fetched_sample {
    image_buffers image;
    target_buffers targets;
    std::vector<fetched_raster> rasters;
  };
  using fault_map = std::map<std::size_t, std::string>;

  [[nodiscard]] dataset_slot current_slot() const {
    return {*store_, files_.add_to(targets_.add_to(recipe_.dataset_key())),
            std::filesystem::absolute(files_.root() / "").lexically_normal(), *options_};
  }

  finished_dataset build_keeping_work() {
    const auto settle_accounts = [&](const std::filesystem::path& spared) {
      attempt([&] { results_.keep(); });
      targets_.keep();
      store_->account_for(
          files_.save_digests() + results_.packs().published_bytes() + targets_.published_bytes(),
          spared);
    };
    try {
      finished_dataset done = build();
      after_output([&] { settle_accounts(done.records.path()); });
      return done;
    } catch (...) {
      settle_accounts({});
      throw;
    }
  }

  finished_dataset build() {
    std::string obstacle;
    for (int tries = 0; tries < 3; ++tries) {
      results_.make_all();
      targets_.refresh();
      files_.read_unknown_targets(*options_, threads_);
      const std::vector<std::size_t> good = good_indices();
      // The targets' faults show in writing, and are listed together with the images'.
      if (!(targets_.any() || rasters_.any()) || good.empty()) {
        judge_images(files_.root(), good.size(), bad_files({}), options_->on_bad);
      }
      const auto write = [&](const auto& path) { return write_records(good, path); };
      try {
        if (auto done = current_slot().find_or_write(write)) return std::move(*done);
        obstacle = "the finished file keeps being removed or replaced";
      } catch (const file_changed& changed) {
        obstacle = images_->names[changed.index] + (images_->masks.empty() ? "" : " or its mask") +
                   (rasters_.any() ? " or a raster" : "") + " keeps changing";
      }
    }
    fail(errc::mismatch, "cannot prepare ", files_.root().native(), ": ", obstacle);
  }

  [[nodiscard]] std::vector<std::size_t> good_indices() const {
    std::vector<std::size_t> good;
    good.reserve(images_->size());
    for (std::size_t index = 0; index < images_->size(); ++index) {
      if (!results_.bad().contains(index)) good.push_back(index);
    }
    return good;
  }

  [[nodiscard]] std::vector<bad_file> bad_files(fault_map faults) const {
    faults.insert(results_.bad().begin(), results_.bad().end());
    std::vector<bad_file> bad = images_->rejected;
    for (const auto& [index, reason] : faults) bad.push_back({images_->names[index], reason});
    return bad;
  }

  // Threads fetch a batch, and then this one writes it in order. Nothing if it must be done again.
  std::optional<build_notes> write_records(std::span<const std::size_t> indices,
                                           const std::filesystem::path& path) {
    record_writer writer{path, schema_};
    progress_meter writing{"writing", indices.size(), *options_};
    const std::size_t candidates = indices.size();
    const bool has_bad_images = !images_->rejected.empty() || !results_.bad().empty();
    std::vector<field_value> values;
    fault_map faults;
    range_vote peaks;
    while (!indices.empty()) {
      std::vector<fetched_sample> batch(batch_size(indices));
      for_each_index(threads_, batch.size(), [&](std::size_t i, std::size_t worker) {
        auto& [image, targets, rasters] = batch[i];
        if (!results_.fetch(indices[i], worker, image) ||
            !targets_.fetch(indices[i], image.result, targets) ||
            !rasters_.fetch(indices[i], image.result, rasters, targets.fault)) {
          throw file_changed{indices[i]};
        }
      });
      for (std::size_t i = 0; i < batch.size(); ++i) {
        const auto& [image, targets, rasters] = batch[i];
        if (targets.fault) faults[indices[i]] = *targets.fault;
        const bool will_fail =
            options_->on_bad == on_bad_image::fail && (has_bad_images || !faults.empty());
        if (targets.fault || will_fail) continue;
        peaks.add(image.result.frame().peak);
        values.assign(1, recipe_.stored(image.result, {image.original}));
        append_other_values(indices[i], values);
        rasters_.set_values(rasters, values);
        targets_.add_values(targets, image.result.frame().size, values);
        writer.add(values);
      }
      writing.advance(batch.size());
      indices = indices.subspan(batch.size());
    }
    results_.keep();
    if (targets_.reconsider()) return std::nullopt;
    std::vector<bad_file> bad = bad_files(faults);
    judge_images(files_.root(), candidates - faults.size(), bad, options_->on_bad);
    recipe_.settle_range(peaks, schema_, writer);
    targets_.finish(writer);
    return build_notes{writer.finish(), results_.packs_in_use(), std::move(bad)};
  }

  [[nodiscard]] std::size_t batch_size(std::span<const std::size_t> indices) const {
    constexpr std::uint64_t enough_bytes = std::uint64_t{16} << 20U;
    const std::size_t most = std::min<std::size_t>(indices.size(), 4096);
    std::size_t count = 0;
    for (std::uint64_t bytes = 0; count < most && bytes < enough_bytes; ++count) {
      bytes += results_.stored_size(indices[count]) + rasters_.file_bytes(indices[count]);
      if (!images_->masks.empty()) bytes += files_.size_of(files_.mask_of(indices[count]));
    }
    return count;
  }

  void append_other_values(std::size_t index, std::vector<field_value>& values) const {
    if (!images_->labels.empty()) values.emplace_back(images_->labels[index]);
    values.emplace_back(images_->names[index]);
    for (const list_column& column : images_->columns) {
      std::visit([&](const auto& cells) { values.emplace_back(cells[index]); }, column.values);
    }
  }

  const image_list* images_;
  const prepare_options* options_;
  const cache_store* store_;
  executor_ref threads_;
  schema schema_;
  recipe recipe_;
  source_files files_;
  image_results results_;
  list_targets targets_;
  list_rasters rasters_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_LIST_BUILD_HPP
