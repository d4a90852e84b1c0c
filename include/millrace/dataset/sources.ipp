// The table of the kinds of source, and the definitions behind sources.hpp.
#ifndef MILLRACE_DATASET_SOURCES_IPP
#define MILLRACE_DATASET_SOURCES_IPP

#include <algorithm>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/option_names.hpp"
#include "millrace/dataset/coco.hpp"
#include "millrace/dataset/detail/caption_files.hpp"
#include "millrace/dataset/detail/voc/layout.hpp"
#include "millrace/dataset/sources.hpp"
#include "millrace/dataset/with_classes.hpp"
#include "millrace/dataset/yolo.hpp"
#include "millrace/formats/detail/file_names.hpp"
#include "millrace/formats/open.hpp"

namespace millrace::inline v1 {
namespace detail {

/// A kind of source that lists image files.
struct source_kind {
  const char* name;
  std::string_view options;  ///< Those that it takes, besides `classes` and `yolo`.
  bool (*recognises)(const std::filesystem::path&);
  image_list (*list)(const std::filesystem::path&, const source_options&);
};

inline void check_options_apply(const source_options& given, const char* kind,
                                std::string_view taken) {
  const auto check = [&](std::string_view name, bool is_given) {
    const bool is_off = !given.yolo && name.starts_with("yolo");
    if (!is_given || (!is_off && std::ranges::count(split_at(taken, ' '), name) != 0)) return;
    throw inapplicable_option{errc::invalid_argument, concat('`', name, "` cannot be used with ",
                                                             is_off ? "`yolo=false`" : kind)};
  };
  check("masks", !given.listing.masks.empty());
  check("yolo_yaml", !given.listing.yolo_yaml.empty());
  check("yolo_rows", given.listing.yolo_rows != yolo_rows::automatic);
  check("captions", given.captions.value_or(false));
  check("root", !given.table.root.empty());
  check("encoding", !given.table.encoding.empty());
  check("path_column", !given.table.path_column.empty());
  check("label_column", !given.table.label_column.empty());
  check("mask_column", !given.table.mask_column.empty());
  check("mask_field", !given.roles.mask_field.empty());
  check("boxes_only", given.boxes_only);
  check("still", !given.roles.still.empty());
}

inline void apply_instance_options(image_list& images, const source_options& given) {
  if (given.boxes_only) {
    for (annotation& objects : images.annotations) {
      objects.segmentations.clear();
      objects.keypoints.clear();
    }
    images.has_box_masks = false;
    images.joints = 0;
    images.flip_pairs.reset();
  }
  if (given.roles.flip_pairs) images.flip_pairs = given.roles.flip_pairs;
  if (!given.roles.class_ids.empty()) images.class_ids = given.roles.class_ids;
}

inline void add_captions(image_list& images, const source_options& given) {
  const bool are_asked_for = given.captions.value_or(false);
  caption_files beside{images};
  // Only both options together say that what reads as boxes is text.
  const auto boxes = are_asked_for && !given.yolo ? std::nullopt : beside.label_file();
  if (!boxes) return beside.read(given.listing, are_asked_for);
  if (!are_asked_for) return;
  fail(errc::invalid_argument, boxes->native(), " reads as YOLO's boxes; if it is a caption, give ",
       "`yolo=false` as well as `captions=true`");
}

}  // namespace detail

MILLRACE_ON_USE
MILLRACE_INLINE std::optional<image_list> list_source(std::span<const std::filesystem::path> paths,
                                                      const source_options& options) {
  using std::filesystem::path;
  // The first kind that recognises a path lists it.
  static constexpr detail::source_kind kinds[] = {
      {"a folder", "masks captions boxes_only yolo_yaml yolo_rows",
       [](const path& source) { return std::filesystem::is_directory(source); },
       [](const path& folder, const source_options& given) -> image_list {
         if (!given.yolo) return image_folder{folder, given.listing};
         return detail::folder_with_any_boxes(folder, given.listing);
       }},
      {"COCO's JSON", "masks captions boxes_only root",
       [](const path& source) { return detail::has_extension(source.native(), {"json"}); },
       [](const path& file, const source_options& given) {
         const folder_options& how = given.listing;
         image_list images =
             coco{file, {how.classes, given.table.root, how.progress, how.stop, given.boxes_only}};
         if (!how.masks.empty()) images = with_masks(std::move(images), how.masks);
         return images;
       }},
      {"a manifest",
       "masks captions boxes_only yolo_yaml yolo_rows root "
       "encoding path_column label_column mask_column",
       [](const path& /*any*/) { return true; },
       [](const path& file, const source_options& given) {
         const folder_options& how = given.listing;
         manifest_options table = given.table;
         table.classes = how.classes;
         if (table.root.empty()) table.root = detail::voc::root_of_image_set(file);
         image_list images = manifest{file, table};
         if (!how.masks.empty()) images = with_masks(std::move(images), how.masks);
         if (!given.yolo) return images;
         return detail::with_any_boxes(std::move(images),
                                       {how.progress, how.stop, how.yolo_yaml, how.yolo_rows});
       }}};

  const std::vector<path> files = expand_paths(paths);
  const bool is_one = files.size() == 1;
  if ((!is_one && !options.photos) || std::ranges::any_of(files, is_dataset)) return std::nullopt;
  if (options.photos && !(is_one && std::filesystem::is_directory(files[0]))) {
    return image_list{.names = {files.begin(), files.end()}};
  }
  const auto& kind =
      *std::ranges::find_if(kinds, [&](const auto& each) { return each.recognises(files[0]); });
  detail::check_options_apply(options, kind.name, kind.options);
  const std::vector<raster_role>& rasters = options.roles.rasters;
  source_options given = options;
  given.listing.arrays |= std::ranges::count(rasters, "image", &raster_role::field) != 0;
  image_list images = with_rasters(kind.list(files[0], given), rasters);
  detail::apply_instance_options(images, options);
  if (options.captions.value_or(!options.photos && std::filesystem::is_directory(files[0]))) {
    detail::add_captions(images, options);
  }
  return images;
}

MILLRACE_ON_USE
MILLRACE_INLINE opened_source open_source(std::span<const std::filesystem::path> paths,
                                          const source_options& options) {
  if (std::optional<image_list> images = list_source(paths, options)) return *std::move(images);
  return open_source(open_dataset(paths, options.opening), options);
}

MILLRACE_INLINE any_source open_source(const any_source& data, const source_options& options) {
  detail::check_options_apply(options, "a dataset", "mask_field still");
  if (options.listing.classes.empty()) return with_roles{data, options.roles};
  role_options roles = options.roles;
  const role_options ids{.class_ids = std::exchange(roles.class_ids, {})};  // Of the new classes.
  const any_source named = with_classes{with_roles{data, roles}, options.listing.classes};
  return with_roles{named, ids};
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_SOURCES_IPP
