// Finding a YOLO dataset's YAML file, or its list with a class name on each line.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_NAMES_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_NAMES_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/dataset/detail/manifest/text_file.hpp"
#include "millrace/dataset/detail/yolo/description.hpp"
#include "millrace/dataset/detail/yolo/layout.hpp"
#include "millrace/dataset/manifest.hpp"

namespace millrace::inline v1::detail::yolo {

inline bool is_names_file(std::string_view path) {
  const std::string name = ascii_lower_case(path.substr(path.rfind('/') + 1));
  return name == "classes.txt" || name.ends_with(".names");
}

/// The folders that may hold a dataset's names, nearest first.
inline std::vector<std::filesystem::path> folders_with_names(const layout& folders) {
  std::vector<std::filesystem::path> places{folders.base, folders.labels};
  if (!folders.is_side_by_side()) {
    for (auto above = absolute_folder(folders.labels).parent_path();
         above != folders.base && above.has_relative_path(); above = above.parent_path()) {
      places.push_back(above);
    }
  }
  // The names lie above folders such as train, obj_train_data, images/val and Darknet's obj.
  const auto is_inside_dataset = [](const std::string& name) {
    return split_kind(name) != 0 || is_images_name(name) || name == "obj";
  };
  for (auto above = folders.base; is_inside_dataset(above.filename());) {
    above = above.parent_path();
    places.push_back(above);
  }
  return places;
}

/// Whether a YAML describes another dataset: the last folder of its `path`, or else the first
/// folder of each split, is not in the path of `images`. Whole paths differ between machines.
inline bool is_about_other_images(const dataset_yaml& yaml, const std::filesystem::path& images) {
  const std::filesystem::path ours = absolute_folder(images);
  const auto is_on_our_path = [&](const std::filesystem::path& name) {
    return std::find(ours.begin(), ours.end(), name) != ours.end();
  };
  const std::filesystem::path root = (yaml.root / "").lexically_normal().parent_path().filename();
  if (!root.empty() && root != "." && root != "..") return !is_on_our_path(root);
  return !yaml.splits.empty() && std::ranges::none_of(yaml.splits, [&](const std::string& split) {
    const std::filesystem::path given{
        split.substr(std::min(split.find_first_not_of("./"), split.size()))};
    return given.empty() || has_extension(split, {"txt"}) || is_on_our_path(*given.begin());
  });
}

/// A YAML file or class list that was found near the images.
struct names_file {
  std::filesystem::path path;
  dataset_yaml contents = {};
  bool is_unrelated = false;             ///< See `is_about_other_images`.
  std::optional<std::string> flaw = {};  ///< Why it cannot be read.
};

/// The files in `place` that describe a dataset.
inline std::vector<names_file> names_files_in(const std::filesystem::path& place,
                                              const layout& folders, bool reads_yaml,
                                              std::vector<std::filesystem::path>& opened) {
  const auto is_wanted = [&](std::string_view name) {
    return is_names_file(name) || (reads_yaml && has_extension(name, {"yaml", "yml"}));
  };
  std::vector<names_file> files;
  for (const std::string& name : files_under(place, depth::top_only, is_wanted)) {
    names_file found{opened.emplace_back(place / name)};
    try {
      if (is_names_file(name)) {
        found.contents.names = numbered(read_class_list(found.path));
      } else {
        // A file such as hyp.yaml is not parsed, so it needs neither libyaml nor valid syntax.
        const std::string text = read_text_file(found.path, {}, "save it as UTF-8");
        if (text.find("names") == text.npos && less_extension(name) != "data") continue;
        found.contents = parse_yaml(text, found.path);
        if (found.contents.names.empty() && less_extension(name) != "data") continue;
        found.is_unrelated = is_about_other_images(found.contents, folders.images);
      }
    } catch (const error& failure) {
      if (failure.code() == errc::unsupported && !is_names_file(name)) throw;
      found.flaw = failure.what();
    }
    files.push_back(std::move(found));
  }
  return files;
}

/// Reads the YAML file that the user named, which must describe a dataset.
inline description read_named_yaml(const std::filesystem::path& yaml) {
  dataset_yaml contents = parse_yaml(read_text_file(yaml, {}, "save it as UTF-8"), yaml);
  if (contents.names.empty() && contents.pose.numbers() == 0) {
    fail(errc::invalid_argument, yaml.native(), " has neither names nor kpt_shape, as the YAML of ",
         "a YOLO dataset does");
  }
  return {std::move(contents.names), contents.pose, {yaml}};
}

/// Reads `yaml`, or by default takes the names from the nearest folder that has any. Files there
/// that disagree or cannot be read are an error, unless `has_class_list`, which then replaces them.
inline description describe(const layout& folders, const std::filesystem::path& yaml,
                            bool has_class_list) {
  if (!yaml.empty() && yaml != "none") return read_named_yaml(yaml);
  description found;
  std::optional<std::string> flaw;
  std::filesystem::path origin;
  std::set<std::size_t> keypoint_counts;
  std::vector<std::vector<names_file>> by_folder;
  bool has_own_names = false;  // Otherwise those of an unrelated YAML are the last resort.
  for (const std::filesystem::path& place : folders_with_names(folders)) {
    by_folder.push_back(names_files_in(place, folders, yaml.empty(), found.files));
    for (const names_file& file : by_folder.back()) {
      has_own_names = has_own_names || (!file.is_unrelated && !file.contents.names.empty());
    }
  }
  for (const std::vector<names_file>& files : by_folder) {
    const bool has_names = !found.names.empty() || flaw;
    const bool has_yaml = !keypoint_counts.empty();
    for (const names_file& file : files) {
      if (!has_yaml && !file.is_unrelated && !is_names_file(file.path.native())) {
        if (keypoint_counts.empty()) found.pose = file.contents.pose;
        if (file.contents.pose.partners != found.pose.partners) found.pose.partners.clear();
        keypoint_counts.insert(file.contents.pose.numbers());
      }
      if (has_names || flaw || (file.is_unrelated && has_own_names)) continue;
      flaw = file.flaw;
      if (file.contents.names.empty()) continue;
      if (!found.names.empty() && file.contents.names != found.names) {
        flaw = concat(origin.native(), " and ", file.path.native(), " name different classes");
      }
      found.names = file.contents.names;
      origin = file.path;
    }
  }
  if (flaw && !has_class_list) {
    fail(errc::corrupt, *flaw,
         "; give the dataset's YAML as `yolo_yaml`, or its names as `classes`");
  }
  if (flaw) found.names.clear();
  if (keypoint_counts.size() != 1) found.pose = {};
  return found;
}

/// Refuses Darknet's layout if the subfolders may be classes, since those labels would be lost.
inline void check_has_no_class_folders(const layout& folders, const std::filesystem::path& yaml) {
  if (!folders.is_side_by_side()) return;
  std::vector<std::string> own = subfolders_of(folders.images);
  std::erase_if(own, [&](const std::string& name) {
    return split_kind(name) != 0 || !holds_images(folders.images / name);
  });
  if (own.size() < 2) return;
  const names_by_id names = describe(folders, yaml, true).names;
  const auto is_folder = [&](const auto& each) {
    return std::ranges::count(own, each.second) != 0;
  };
  if (!names.empty() && std::ranges::none_of(names, is_folder)) return;
  fail(errc::invalid_argument, folders.images.native(), " has both YOLO's label files and folders ",
       "that may be classes, such as ", own.front(), "; for the classes leave the boxes out ",
       "with `yolo=false`, and for the boxes give a list of the images");
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_NAMES_HPP
