// Which subfolders are classes, and which are the splits or parts of a dataset.
#ifndef MILLRACE_DATASET_DETAIL_CLASS_FOLDERS_HPP
#define MILLRACE_DATASET_DETAIL_CLASS_FOLDERS_HPP

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/core/os/folder.hpp"
#include "millrace/formats/detail/file_names.hpp"

namespace millrace::inline v1::detail {

/// Whether `name` is one of `words` in any case, perhaps with a year after it, as in train2017.
inline bool is_named(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::string word =
      ascii_lower_case(name.substr(0, name.find_last_not_of("0123456789_-") + 1));
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Whether any of the words in `name`, as in seg_train or "Test Images", is among `words`.
inline bool has_word(std::string_view name, std::initializer_list<std::string_view> words) {
  std::string joined{name};
  std::replace(joined.begin(), joined.end(), ' ', '_');
  std::replace(joined.begin(), joined.end(), '-', '_');
  const std::vector<std::string_view> parts = split_at(joined, '_');
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return is_named(part, words); });
}

inline bool is_split_name(std::string_view name) {
  return is_named(name, {"train", "training", "val", "valid", "validation", "test", "testing"});
}

inline bool is_images_name(std::string_view name) {
  return is_named(name, {"images", "image", "imgs", "img", "jpegimages"});
}

inline bool is_targets_name(std::string_view name) {
  return has_word(name, {"masks", "mask", "labels", "label", "labeltxt", "annotations", "gt",
                         "segmentationclass"});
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
      found = entry.is_folder
                  ? levels > 1 && holds_images(folder / entry.name, levels - 1)
                  : has_image_extension(entry.name) ||
                        std::string_view{entry.name}.find('.') == std::string_view::npos;
    });
  });
  return found;
}

/// Whether subfolders such as test/unknown or val/images only hold a split's unlabelled images.
inline bool are_containers(const std::vector<std::string>& names) {
  return std::all_of(names.begin(), names.end(), [&](const std::string& name) {
    return is_images_name(name) || is_named(name, {"masks", "labels", "annotations", "gt"}) ||
           (names.size() == 1 && has_word(name, {"images", "imgs", "test", "val", "all", "unknown",
                                                 "unlabeled", "unlabelled"}));
  });
}

/// The classes that a split adds to the shared list. Only for training is an empty folder one.
inline std::vector<std::string> classes_of_split(const std::filesystem::path& split) {
  std::vector<std::string> names = subfolders_of(split);
  const auto is_empty = [&](const std::string& name) { return !holds_images(split / name); };
  if (std::all_of(names.begin(), names.end(), is_empty)) return {};
  if (!is_named(split.filename().native(), {"train", "training"})) std::erase_if(names, is_empty);
  return are_containers(names) ? std::vector<std::string>{} : names;
}

inline std::filesystem::path absolute_folder(const std::filesystem::path& folder) {
  const std::filesystem::path whole = std::filesystem::absolute(folder).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

/// The folders named like `labelTxt` or `Annotations` beside the nearest one named like `images`
/// or `JPEGImages`, which is a folder of images or lies above it.
struct target_folders {
  std::vector<std::filesystem::path> trees;
  std::filesystem::path part;  ///< The images' folder, from the one named like `images`.

  explicit target_folders(const std::filesystem::path& images) {
    auto above = absolute_folder(images);
    while (above.has_relative_path() && !is_images_name(above.filename().native())) {
      part = above.filename() / part;
      above = above.parent_path();
    }
    if (!above.has_relative_path()) return;
    for (const std::string& name : subfolders_of(above.parent_path())) {
      if (is_targets_name(name)) trees.push_back(above.parent_path() / name);
    }
  }
};

/// `folder` by the name under which it is a split, which may be a link's or its own. Or else empty.
inline std::filesystem::path as_split(const std::filesystem::path& folder) {
  std::filesystem::path named = absolute_folder(folder);
  if (is_split_name(named.filename().native())) return named;
  std::error_code absent;
  const std::filesystem::path real = std::filesystem::canonical(folder, absent);
  return is_split_name(real.filename().native()) ? real : std::filesystem::path{};
}

/// Refuses a split's "cat" where the others have only "Cat", which would make two classes of one.
inline void check_same_case(const std::set<std::string>& known,
                            const std::vector<std::string>& added,
                            const std::filesystem::path& split) {
  std::map<std::string, std::string> unmatched;
  for (const std::string& name : known) {
    if (!std::binary_search(added.begin(), added.end(), name))
      unmatched.emplace(ascii_lower_case(name), name);
  }
  for (const std::string& name : added) {
    const auto twin = unmatched.find(ascii_lower_case(name));
    if (twin == unmatched.end() || known.contains(name)) continue;
    fail(errc::mismatch, (split / name).native(), " is spelt ", twin->second,
         " in another split; spell them alike, or give a class list as `classes`");
  }
}

/// `own`, the classes of `folder`. If that is a split, the list that it shares with its siblings.
inline std::vector<std::string> with_sibling_classes(const std::filesystem::path& folder,
                                                     std::vector<std::string> own) {
  const std::filesystem::path split = as_split(folder);
  if (split.empty()) return own;
  const std::vector<std::string> ours = classes_of_split(split);
  std::set<std::string> all{ours.begin(), ours.end()};
  bool is_shared = false;
  for (const std::string& name : subfolders_of(split.parent_path())) {
    if (!is_split_name(name) || name == split.filename()) continue;
    const std::vector<std::string> theirs = classes_of_split(split.parent_path() / name);
    if (theirs.empty()) continue;
    if (ours.empty() && !std::binary_search(theirs.begin(), theirs.end(), own.front())) {
      fail(errc::mismatch, (folder / own.front()).native(), " is no class of ", name,
           "; give that folder for images with no labels, or else a manifest or a class list");
    }
    check_same_case(all, theirs, split.parent_path() / name);
    all.insert(theirs.begin(), theirs.end());
    is_shared = true;
  }
  if (is_shared) own.assign(all.begin(), all.end());
  return own;
}

/// Refuses subfolders whose names say that they are no classes. One "train" among others may well
/// be a class, as in CIFAR-100.
inline void check_are_classes(const std::filesystem::path& folder,
                              const std::vector<std::string>& names) {
  const auto refuse = [&](const std::string& first, const std::string& second, const char* what) {
    fail(errc::invalid_argument, folder.native(), " holds ", first, second.empty() ? "" : " and ",
         second, what, (folder / first).native(),
         " instead, or if they are classes give a class list as `classes`");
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
  const auto with_word = [&](std::initializer_list<std::string_view> words) {
    return std::find_if(names.begin(), names.end(),
                        [&](const std::string& name) { return has_word(name, words); });
  };
  const auto training = with_word({"train", "training"});
  const auto held_out = with_word({"test", "testing", "val", "valid", "validation"});
  if (training != names.end() && held_out != names.end() && names.size() <= 4) {
    refuse(*training, *held_out, ", named like splits and not like classes; give ");
  }
  const auto images = std::find_if(names.begin(), names.end(), is_images_name);
  if (images == names.end()) return;
  const auto targets = std::find_if(names.begin(), names.end(), [&](const std::string& name) {
    return name != *images && (is_targets_name(name) || !holds_images(folder / name));
  });
  if (targets != names.end()) {
    refuse(*images, *targets,
           ", named like images and their targets and not like classes; with any masks as `masks`, "
           "give ");
  }
}

/// Whether any of `classes` is a subfolder, among those that a walk found.
inline bool names_a_folder(
    const std::vector<std::string>& classes,
    const std::map<std::string, std::vector<std::string>>& images_by_folder) {
  return std::any_of(classes.begin(), classes.end(),
                     [&](const std::string& name) { return images_by_folder.contains(name); });
}

/// Adds to `names` the images in subfolders that are no classes, but cities, videos or the like.
inline void take_unlabelled(const std::filesystem::path& root,
                            std::map<std::string, std::vector<std::string>>& images_by_folder,
                            std::vector<std::string>& names) {
  std::set<std::string> subfolders;
  for (auto& [folder, images] : images_by_folder) {
    if (!images.empty()) subfolders.insert(folder.substr(0, folder.find('/')));
    std::move(images.begin(), images.end(), std::back_inserter(names));
  }
  check_are_classes(root, {subfolders.begin(), subfolders.end()});  // Splits are still not mixed.
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_CLASS_FOLDERS_HPP
