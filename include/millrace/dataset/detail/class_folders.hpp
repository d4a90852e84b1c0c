// Which subfolders are classes, and which are the splits or parts of a dataset.
#ifndef MILLRACE_DATASET_DETAIL_CLASS_FOLDERS_HPP
#define MILLRACE_DATASET_DETAIL_CLASS_FOLDERS_HPP

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/core/os/folder.hpp"
#include "millrace/dataset/detail/file_names.hpp"

namespace millrace::inline v1::detail {

/// Whether `name` is one of `words` in any case, perhaps with a year after it, as in train2017.
inline bool is_named(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::string word =
      ascii_lower_case(name.substr(0, name.find_last_not_of("0123456789_-") + 1));
  return std::find(words.begin(), words.end(), word) != words.end();
}

inline bool is_split_name(std::string_view name) {
  return is_named(name, {"train", "training", "val", "valid", "validation", "test", "testing"});
}

inline bool is_images_name(std::string_view name) {
  return is_named(name, {"images", "image", "imgs", "img", "jpegimages"});
}

inline bool is_targets_name(std::string_view name) {
  return is_named(name,
                  {"masks", "mask", "labels", "label", "annotations", "gt", "segmentationclass"});
}

/// The subfolders in order. Of several names for one, a real one wins over a link.
inline std::vector<std::string> subfolders_of(const std::filesystem::path& folder) {
  std::set<std::pair<bool, std::string>> entries;
  attempt([&] {
    open_folder{folder}.list([&](const open_folder::entry& entry) {
      if (entry.is_folder && !is_clutter(entry.name) && entry.name != cache_subfolder)
        entries.emplace(entry.is_link, entry.name);
    });
  });
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  std::vector<std::string> names;
  for (const auto& [is_link, name] : entries) {
    const auto stamp = stamp_of(folder / name);
    if (stamp && seen.emplace(stamp->device, stamp->inode).second &&
        !stamp_of(folder / name / cache_subfolder))
      names.push_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

inline bool holds_images(const std::filesystem::path& folder, int levels = 4) {
  bool found = false;
  attempt([&] {
    open_folder{folder}.list([&](const open_folder::entry& entry) {
      if (found || is_clutter(entry.name)) return;
      found = entry.is_folder ? levels > 1 && holds_images(folder / entry.name, levels - 1)
                              : has_image_extension(entry.name);
    });
  });
  return found;
}

/// None for a split of unlabelled images, even if a folder such as test/unknown holds them.
inline std::vector<std::string> class_folders_of_split(const std::filesystem::path& split) {
  const std::vector<std::string> names = subfolders_of(split);
  const auto is_container = [](const std::string& name) {
    return is_images_name(name) || is_targets_name(name) ||
           is_named(name, {"test", "unknown", "unlabeled", "unlabelled"});
  };
  const auto has_images = [&](const std::string& name) { return holds_images(split / name); };
  const bool labelled = !std::all_of(names.begin(), names.end(), is_container) &&
                        std::any_of(names.begin(), names.end(), has_images);
  return labelled ? names : std::vector<std::string>{};
}

/// `own`, the classes of `folder`. If that is a split, with those of the splits beside it.
inline std::vector<std::string> with_sibling_classes(const std::filesystem::path& folder,
                                                     std::vector<std::string> own) {
  std::filesystem::path split = std::filesystem::absolute(folder).lexically_normal();
  if (!split.has_filename()) split = split.parent_path();
  if (!is_split_name(split.filename().native())) return own;
  for (const std::string& name : subfolders_of(split.parent_path())) {
    if (!is_split_name(name) || name == split.filename()) continue;
    const std::vector<std::string> theirs = class_folders_of_split(split.parent_path() / name);
    own.insert(own.end(), theirs.begin(), theirs.end());
  }
  std::sort(own.begin(), own.end());
  own.erase(std::unique(own.begin(), own.end()), own.end());
  return own;
}

/// Refuses subfolders whose names say that they are no classes. One "train" among others may well
/// be a class, as in CIFAR-100.
inline void check_are_classes(const std::filesystem::path& folder,
                              const std::vector<std::string>& names) {
  const auto refuse = [&](const std::string& first, const std::string& second, const char* what) {
    fail(errc::invalid_argument, folder.native(), " holds ", first, second.empty() ? "" : " and ",
         second, what, (folder / first).native(),
         " instead, or if they are classes give a class list (--classes)");
  };
  std::vector<std::string> splits;
  std::copy_if(names.begin(), names.end(), std::back_inserter(splits), is_split_name);
  const auto is_class = [&](const std::string& name) {
    return !is_split_name(name) && holds_images(folder / name);
  };
  if (splits.size() > 1 ||
      (splits.size() == 1 && std::none_of(names.begin(), names.end(), is_class))) {
    const auto train = std::find_if(splits.begin(), splits.end(), [](const std::string& name) {
      return is_named(name, {"train", "training"});
    });
    if (train != splits.end()) std::iter_swap(splits.begin(), train);
    refuse(splits[0], splits.size() > 1 ? splits[1] : "",
           ", named like splits and not like classes; give ");
  }
  const auto images = std::find_if(names.begin(), names.end(), is_images_name);
  const auto targets = std::find_if(names.begin(), names.end(), is_targets_name);
  if (images != names.end() && targets != names.end()) {
    refuse(*images, *targets, ", named like images and their targets and not like classes; give ");
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_CLASS_FOLDERS_HPP
