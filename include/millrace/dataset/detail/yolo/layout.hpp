// Where a YOLO dataset keeps its images and its label files.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_LAYOUT_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_LAYOUT_HPP

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "millrace/dataset/detail/class_folders.hpp"
#include "millrace/dataset/detail/yolo/label_files.hpp"

namespace millrace::inline v1::detail::yolo {

struct layout {
  std::filesystem::path base;  ///< The parent of `images` and `labels`, or their one folder.
  std::filesystem::path images;
  std::filesystem::path labels;

  [[nodiscard]] bool is_side_by_side() const { return images == labels; }
};

/// The subfolder called `name`, in any case, or an empty path.
inline std::filesystem::path subfolder_named(const std::filesystem::path& folder,
                                             const char* name) {
  if (std::error_code absent; std::filesystem::is_directory(folder / name, absent))
    return folder / name;
  for (const std::string& found : subfolders_of(folder)) {
    if (ascii_lower_case(found) == name) return folder / found;
  }
  return {};
}

/// 1 for training, 2 for validation and 3 for testing, by a word in `name`. Otherwise 0.
inline int split_kind(std::string_view name) {
  if (has_word(name, {"train", "training"})) return 1;
  if (has_word(name, {"val", "valid", "validation"})) return 2;
  return has_word(name, {"test", "testing"}) ? 3 : 0;
}

/// Whether two names are spellings of one split, as "val" and "Valid" are, but not "val2017".
inline bool are_same_split(std::string_view one, std::string_view other) {
  const auto year = [](std::string_view name) {
    return name.substr(name.find_last_not_of("0123456789") + 1);
  };
  return is_split_name(one) && is_split_name(other) && split_kind(one) == split_kind(other) &&
         year(one) == year(other);
}

/// The folder in `labels` that matches `images / part`. It may not exist. Throws if label files
/// with those images' names lie in a folder of `labels` that matches no images.
inline std::filesystem::path labels_for(const std::filesystem::path& images,
                                        const std::filesystem::path& labels,
                                        const std::filesystem::path& part) {
  if (!label_files(labels / part).empty()) return labels / part;
  const auto our_images = image_stems(images / part);
  const auto refuse_if_misplaced = [&](const std::filesystem::path& place,
                                       const std::string& file) {
    if (!our_images.contains(less_extension(file))) return;
    fail(errc::mismatch, (place / file).native(), " is named like an image in ",
         (images / part).native(), ", whose labels belong in ", (labels / part).native(),
         "; move them there, or leave the boxes out with `yolo=false`");
  };
  const std::filesystem::path split = *part.begin();
  const std::vector<std::string> splits = subfolders_of(images);
  for (const std::string& name : subfolders_of(labels)) {
    if (stamp_of(images / name)) continue;
    const auto place = (labels / name / part.lexically_relative(split)).lexically_normal();
    const auto is_same_split = [&](const std::string& other) {
      return are_same_split(name, other);
    };
    if (is_same_split(split)) return place;
    if (std::ranges::any_of(splits, is_same_split)) continue;
    for (const std::string& file : label_files(place)) refuse_if_misplaced(place, file);
  }
  for (std::filesystem::path above = part; !above.empty();) {
    above = above.parent_path();
    const auto images_above = image_stems(images / above, depth::top_only);
    for (const std::string& file : label_files(labels / above, depth::top_only)) {
      if (!images_above.contains(less_extension(file))) refuse_if_misplaced(labels / above, file);
    }
  }
  return labels / part;
}

/// Ultralytics' layout: `folder` holds `images` and `labels`, or lies at any depth in `images`.
inline std::optional<layout> parallel_layout(const std::filesystem::path& folder) {
  const std::filesystem::path given = absolute_folder(folder);
  const std::filesystem::path labels = subfolder_named(folder, "labels");
  const std::filesystem::path images = labels.empty() ? labels : subfolder_named(folder, "images");
  if (!images.empty()) return layout{given, images, labels};
  for (auto above = given; above.has_relative_path(); above = above.parent_path()) {
    if (ascii_lower_case(above.filename().native()) != "images") continue;
    const std::filesystem::path all = subfolder_named(above.parent_path(), "labels");
    if (all.empty()) continue;
    return layout{above.parent_path(), folder,
                  above == given ? all : labels_for(above, all, given.lexically_relative(above))};
  }
  return std::nullopt;
}

/// Ultralytics' layout or Darknet's, whichever has label files for the images in `folder`.
inline std::optional<layout> labelled_layout(const std::filesystem::path& folder,
                                             depth reach = depth::whole_tree) {
  std::optional<layout> found = parallel_layout(folder);
  if (found && !label_files(found->labels).empty()) return found;
  if (!has_labels_beside_images(folder, reach)) return std::nullopt;
  return layout{absolute_folder(folder), folder, folder};
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_LAYOUT_HPP
