// The definitions behind dataset.hpp.
#ifndef MILLRACE_DATASET_DATASET_IPP
#define MILLRACE_DATASET_DATASET_IPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/detail/class_folders.hpp"
#include "millrace/dataset/detail/exporter.hpp"
#include "millrace/dataset/detail/folder_walk.hpp"
#include "millrace/dataset/detail/instance_metadata.hpp"
#include "millrace/dataset/detail/manifest/reader.hpp"
#include "millrace/dataset/detail/mask_folder.hpp"
#include "millrace/dataset/detail/prepare/conversion.hpp"
#include "millrace/dataset/detail/prepare/list_build.hpp"
#include "millrace/dataset/detail/prepare/stream_build.hpp"
#include "millrace/dataset/image_files.hpp"
#include "millrace/dataset/prepare.hpp"
#include "millrace/dataset/split.hpp"
#include "millrace/dataset/with_classes.hpp"
#include "millrace/dataset/yolo.hpp"

namespace millrace::inline v1 {

namespace detail {

MILLRACE_ON_USE
MILLRACE_INLINE void export_records(const any_source& data, const std::filesystem::path& folder,
                                    const export_options& options, decoder_ref codec,
                                    executor_ref threads) {
  exporter<>{data, options, codec}.run(folder, threads);
}

MILLRACE_INLINE prepared_dataset prepare_list(const image_list& images,
                                              const prepare_options& options,
                                              const any_cache& cache, decoder_ref codec,
                                              encoder_ref compressor, executor_ref threads) {
  check_preparable(images, options);
  check_output(options, images.inputs);
  return list_build{images, options, store_of(cache), codec, compressor, threads}.run();
}

MILLRACE_ON_USE
MILLRACE_INLINE prepared_dataset prepare_records(const any_source& data,
                                                 const prepare_options& options,
                                                 const any_cache& cache, decoder_ref codec,
                                                 encoder_ref compressor, executor_ref threads) {
  check_output(options, data.inputs());
  return conversion<>{data, options, store_of(cache), codec, compressor, threads}.run();
}

MILLRACE_ON_USE
MILLRACE_INLINE prepared_dataset prepare_stream(const sample_stream& samples,
                                                const prepare_options& options,
                                                const any_cache& cache, decoder_ref codec,
                                                encoder_ref compressor, executor_ref threads) {
  if (!samples.next) fail(errc::invalid_argument, "the samples have no function `next`");
  if (const std::string flaw = flaw_in(samples.schema.fields); !flaw.empty()) {
    fail(errc::invalid_argument, "the samples cannot be stored: ", flaw);
  }
  check_output(options, samples.inputs);
  return stream_build<>{samples, options, store_of(cache), codec, compressor, threads}.run();
}

}  // namespace detail

MILLRACE_INLINE image_folder::image_folder(const std::filesystem::path& folder,
                                           const folder_options& options) {
  root = folder;
  detail::folder_walk walk{folder, options};
  rejected = std::move(walk.rejected);
  if (!options.masks.empty()) detail::leave_out_masks(walk.images, folder, options.masks);
  std::vector<std::string> loose = std::move(walk.images.extract("").mapped());
  if (options.masks.empty() || detail::names_a_folder(options.classes, walk.images)) {
    add_classes(walk.images, options.classes);
  } else {
    detail::take_unlabelled(folder, walk.images, loose);
  }
  if (names.empty()) {
    names = std::move(loose);
    classes = options.classes;
  } else {
    for (std::string& name : loose) {
      rejected.push_back({std::move(name), "it is in no class folder; move it into one"});
    }
  }
  if (names.empty() && rejected.empty()) {
    detail::fail(errc::invalid_argument, "there are no images in ", folder.native());
  }
  if (!options.masks.empty()) detail::pair_masks(*this, options.masks);
}

MILLRACE_INLINE image_list with_masks(image_list images, const std::filesystem::path& folder) {
  detail::check_consistent(images);
  detail::pair_masks(images, folder);
  return images;
}

MILLRACE_INLINE image_list with_rasters(image_list images,
                                        const std::vector<raster_role>& rasters) {
  detail::check_consistent(images);
  for (const raster_role& role : rasters) {
    if (!role.folder.empty()) {
      images.columns.push_back({role.field, std::vector<std::string>{}});
      detail::pair_files(images, role.folder, "raster",
                         std::get<std::vector<std::string>>(images.columns.back().values));
    }
    images.rasters.push_back({role.field, role.options, role.layout});
  }
  detail::raster_columns(images);
  return images;
}

MILLRACE_INLINE void image_folder::add_classes(
    std::map<std::string, std::vector<std::string>>& images_by_folder,
    const std::vector<std::string>& given) {
  std::map<std::string, std::vector<std::vector<std::string>*>> folders_by_class;
  std::size_t count = 0;
  for (auto& [folder, images] : images_by_folder) {
    folders_by_class[folder.substr(0, folder.find('/'))].push_back(&images);
    count += images.size();
  }
  classes = given;
  if (given.empty()) {
    for (const auto& [name, folders] : folders_by_class) classes.push_back(name);
    if (count == 0) return;
    detail::check_are_classes(root, classes);
    classes = detail::with_sibling_classes(root, std::move(classes));
  }
  const auto label_of = detail::labels_by_name(classes);
  names.reserve(count);
  for (const auto& [name, folders] : folders_by_class) {
    for (std::vector<std::string>* images : folders) {
      if (images->empty()) continue;
      if (!label_of.contains(name)) {
        detail::fail(errc::mismatch, (root / name).native(), " is not in the given class list");
      }
      labels.insert(labels.end(), images->size(), label_of.at(name));
      std::ranges::move(std::exchange(*images, {}), std::back_inserter(names));
    }
  }
}

MILLRACE_INLINE image_files::image_files(image_list images) : images_{std::move(images)} {
  detail::check_consistent(images_);
  if (!images_.rejected.empty())
    throw bad_images{images_.root, images_.rejected, "Mend or remove them."};
  if (!images_.rasters.empty())
    detail::fail(errc::unsupported, "a list with rasters must be prepared");
  images_.columns.clear();
  schema_ = detail::schema_of(images_);
}

MILLRACE_INLINE std::string image_files::record_name(std::size_t index) const {
  detail::check_index(index, size(), "the list of images");
  return images_.root / images_.names[index];
}

MILLRACE_INLINE std::vector<std::string> image_files::inputs() const {
  image_list all{.inputs = images_.inputs};
  for (std::size_t index = 0; index < size(); ++index) detail::add_inputs(all, images_, index);
  return std::move(all.inputs);
}

MILLRACE_INLINE digest image_files::identity() const {
  hasher sum;
  sum.update(detail::bytes_of_value(fingerprint()));
  read_buffer buffer;
  for (std::size_t index = 0; index < size(); ++index)
    sum.update(detail::bytes_of_value(hash(read(index, buffer)[0].bytes())));
  return sum.result();
}

MILLRACE_INLINE digest image_files::fingerprint() const {
  return hash(std::as_bytes(std::span{images_.labels}),
              detail::digest_of_values<std::string>(images_.names).low);
}

MILLRACE_INLINE record_view image_files::read(std::size_t index, read_buffer& buffer) const {
  const detail::file opened{record_name(index)};
  if (const std::size_t most = prepare_options{}.max_file_bytes; opened.size() > most) {
    detail::fail(errc::limit_exceeded, record_name(index), " is over the limit of ", most,
                 " bytes");
  }
  const std::span<field_value> values = buffer.start(schema_.fields.size());
  const std::span<std::byte> bytes = buffer.allocate(opened.size());
  opened.read(0, bytes);
  values.front() = stored_image{bytes};
  if (!images_.labels.empty()) values[1] = images_.labels[index];
  values.back() = images_.names[index];
  return {schema_, values};
}

MILLRACE_INLINE image_list select(const image_list& images, std::span<const std::size_t> indices) {
  detail::check_consistent(images);
  for (const std::size_t index : indices) {
    if (index < images.size()) continue;
    detail::fail(errc::invalid_argument, "there is no image ", index, " in a list of ",
                 images.size());
  }
  const detail::annotated_with fields{images};
  image_list chosen{.root = images.root,
                    .names = detail::pick(images.names, indices),
                    .labels = detail::pick(images.labels, indices),
                    .classes = images.classes,
                    .rejected = images.rejected,
                    .masks = detail::pick(images.masks, indices),
                    .annotations = detail::pick(images.annotations, indices),
                    .has_boxes = fields.boxes,
                    .has_crowd = fields.crowd,
                    .has_points = fields.points,
                    .inputs = images.inputs,
                    .rasters = images.rasters,
                    .class_ids = images.class_ids,
                    .has_box_masks = fields.box_masks,
                    .masks_are_panoptic = images.masks_are_panoptic,
                    .joints = images.joints,
                    .flip_pairs = images.flip_pairs};
  for (const list_column& column : images.columns) {
    std::visit(
        [&](const auto& values) {
          chosen.columns.push_back({column.name, detail::pick(values, indices)});
        },
        column.values);
  }
  return chosen;
}

MILLRACE_ON_USE
MILLRACE_INLINE manifest::manifest(const std::filesystem::path& path,
                                   const manifest_options& options)
    : image_list{detail::manifest_reader<>{path, options}.read()} {}

MILLRACE_INLINE std::vector<std::string> read_class_list(const std::filesystem::path& path) {
  if (std::error_code absent; std::filesystem::is_directory(path, absent)) {
    const std::vector<std::string> own = detail::subfolders_of(path);
    if (own.empty()) detail::fail(errc::invalid_argument, path.native(), " has no class folders");
    detail::check_are_classes(path, own);
    return detail::with_sibling_classes(path, own);
  }
  if (detail::has_extension(path.native(), {"yaml", "yml"})) return detail::yolo_classes(path);
  const std::string text = detail::read_text_file(path, {}, "save it as UTF-8");
  std::vector<std::string> classes;
  detail::row_reader lines{text, '\0', path.native()};
  for (detail::table_row row; lines.next(row);) classes.push_back(row.cells.front());
  if (classes.empty()) detail::fail(errc::invalid_argument, path.native(), " lists no classes");
  return classes;
}

MILLRACE_INLINE std::string bad_images::describe(const std::string& origin,
                                                 const std::vector<bad_file>& files) {
  std::string text = detail::concat(files.size(), files.size() == 1 ? " image" : " images", " in ",
                                    printable(origin), " cannot be used:\n");
  for (const bad_file& bad : files) text += "  " + printable(bad.file + ": " + bad.reason) + "\n";
  return text;
}

MILLRACE_INLINE split_lists split(const image_list& images, const split_options& options) {
  detail::check_consistent(images);
  const bool is_share = options.validation_share >= 0 && options.validation_share <= 1;  // Not NaN.
  if (!is_share) {
    detail::fail(errc::invalid_argument, "the validation share must be from 0 to 1, not ",
                 options.validation_share);
  }
  std::map<std::int64_t, std::vector<std::pair<std::uint64_t, std::size_t>>> draws_by_class;
  for (std::size_t i = 0; i < images.size(); ++i) {
    const digest draw = hash(images.names[i], options.seed);
    draws_by_class[images.labels.empty() ? 0 : images.labels[i]].emplace_back(draw.low, i);
  }

  // Rounding the running total, and not each class, keeps many small classes from adding up wrong.
  const auto quota = [&](std::size_t count) {
    const double exact = options.validation_share * static_cast<double>(count);
    return static_cast<std::size_t>(std::llround(exact));
  };
  std::vector<std::size_t> train;
  std::vector<std::size_t> validation;
  std::size_t seen = 0;
  for (auto& [label, draws] : draws_by_class) {
    std::sort(draws.begin(), draws.end());
    const std::size_t held_out = quota(seen + draws.size()) - quota(seen);
    for (const auto& [draw, index] : draws) {
      (held_out > 0 && draw <= draws[held_out - 1].first ? validation : train).push_back(index);
    }
    seen += draws.size();
  }
  std::sort(train.begin(), train.end());
  std::sort(validation.begin(), validation.end());
  split_lists sides{select(images, train), select(images, validation)};
  for (const std::size_t index : validation) detail::add_inputs(sides.train, images, index);
  for (const std::size_t index : train) detail::add_inputs(sides.validation, images, index);
  return sides;
}

MILLRACE_INLINE with_classes::with_classes(const any_source& data, std::vector<std::string> classes)
    : source_adaptor{data}, label_{detail::choose_label(edited, {})} {
  const target_fields targets = target_fields::of(edited, detail::choose_image(edited, {}));
  box_labels_ = targets.box_labels;
  // A mask's indices can be named, but stay as they are.
  if (!label_ && !box_labels_ &&
      !(targets.mask && (edited.classes.empty() || edited.classes == classes))) {
    detail::fail(errc::mismatch, "there are no labels to ",
                 edited.classes.empty() ? "name" : "renumber", "; the fields are ",
                 edited.summary());
  }
  const std::vector<std::string>& own = edited.classes.empty() ? classes : edited.classes;
  for (const std::optional<std::int64_t> label : detail::labels_among(own, classes)) {
    if (!label) {
      detail::fail(errc::mismatch, "the class \"", own[new_labels_.size()],
                   "\" is not in the given class list");
    }
    new_labels_.push_back(*label);
  }
  const auto own_ids = class_ids_of(edited);
  const bool keeps_ids = own_ids && !own_ids->empty() && own_ids->size() == edited.classes.size() &&
                         (box_labels_ || edited.metadata.contains(detail::class_ids_key));
  edited.classes = std::move(classes);
  if (!keeps_ids) return;
  std::vector<std::int64_t> ids(edited.classes.size(), -1);
  for (std::size_t label = 0; label < new_labels_.size(); ++label) {
    ids[static_cast<std::size_t>(new_labels_[label])] = (*own_ids)[label];
  }
  detail::store_class_ids(edited, ids);
}

MILLRACE_INLINE record_view with_classes::read(std::size_t index, read_buffer& buffer) const {
  const record_view record = inner.read(index, buffer);
  auto* const values =
      reinterpret_cast<field_value*>(buffer.allocate(record.values().size_bytes()).data());
  std::uninitialized_copy(record.values().begin(), record.values().end(), values);
  if (label_) values[*label_] = renumbered(record[*label_].integer(), index);
  if (box_labels_) {
    const auto given = record[*box_labels_].elements<std::int64_t>();
    const std::span labels{
        reinterpret_cast<std::int64_t*>(buffer.allocate(given.size_bytes()).data()), given.size()};
    for (std::size_t i = 0; i < given.size(); ++i) labels[i] = renumbered(given[i], index);
    values[*box_labels_] = field_value::array(labels);
  }
  return {edited, {values, record.size()}};
}

MILLRACE_INLINE digest with_classes::with_names(const digest& records) const {
  return hash(detail::bytes_of_value(records),
              detail::digest_of_values<std::string>(edited.classes).low);
}

MILLRACE_INLINE std::int64_t with_classes::renumbered(std::int64_t label, std::size_t index) const {
  if (label < 0 || std::cmp_greater_equal(label, new_labels_.size())) {
    detail::fail(errc::mismatch, "the label ", label, " of ", record_name(index),
                 " is outside the list of ", new_labels_.size(), " classes");
  }
  return new_labels_[static_cast<std::size_t>(label)];
}

#ifdef MILLRACE_COMPILED_ONCE
template auto any_source::hold(record_reader<>&) -> std::shared_ptr<const interface>;
template auto any_source::hold(prepared_dataset&) -> std::shared_ptr<const interface>;
#endif

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_DATASET_IPP
