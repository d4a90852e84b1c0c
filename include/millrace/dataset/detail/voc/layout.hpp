// Where a dataset in Pascal VOC's form keeps its images and its XML files.
#ifndef MILLRACE_DATASET_DETAIL_VOC_LAYOUT_HPP
#define MILLRACE_DATASET_DETAIL_VOC_LAYOUT_HPP

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/dataset/detail/class_folders.hpp"
#include "millrace/dataset/detail/yolo/layout.hpp"

namespace millrace::inline v1::detail::voc {

using yolo::depth;

inline std::set<std::string> xml_files(const std::filesystem::path& folder, depth reach) {
  return yolo::files_under(folder, reach,
                           [](std::string_view name) { return has_extension(name, {"xml"}); });
}

/// The subfolder such as JPEGImages, if `folder` has one beside a folder such as Annotations, and
/// else `folder`. Throws if ImageSets divides those images into splits.
inline std::filesystem::path images_folder(const std::filesystem::path& folder) {
  const std::vector<std::string> names = subfolders_of(folder);
  const auto images = std::find_if(names.begin(), names.end(), is_images_name);
  if (images == names.end() || std::none_of(names.begin(), names.end(), is_targets_name)) {
    return folder;
  }
  const std::filesystem::path sets = folder / "ImageSets" / "Main";
  std::set<std::string> splits = yolo::label_files(sets, depth::top_only);
  std::erase_if(splits,
                [](const std::string& name) { return !is_split_name(less_extension(name)); });
  if (splits.size() < 2) return folder / *images;
  fail(errc::invalid_argument, folder.native(),
       " holds several splits, which are not to be mixed; ", "give one, such as ",
       (sets / *splits.rbegin()).native(), ", or for all images give ",
       (folder / *images).native());
}

/// The JPEGImages in which the ids of a list such as ImageSets/Main/train.txt lie. Empty for a list
/// that is elsewhere, or has paths.
inline std::filesystem::path root_of_image_set(const std::filesystem::path& list) {
  const std::filesystem::path sets = absolute_folder(list).parent_path().parent_path();
  if (sets.filename() != "ImageSets") return {};
  std::string text;
  attempt([&] { text = read_text_file(list, "ISO-8859-1", ""); });
  if (text.find_first_of("/\\") != std::string::npos) return {};
  return yolo::subfolder_named(sets.parent_path(), "jpegimages");
}

/// Pairs images with XML files of their names. Each folder is listed once.
class xml_finder {
 public:
  /// The file beside `image`, or else in a folder such as Annotations. Empty if there is none.
  std::filesystem::path find(const std::filesystem::path& image) {
    for (const place& candidate : places_for(image.parent_path())) {
      const auto& by_stem = listing_of(candidate.folder);
      const auto found = by_stem.find(image.stem().native());
      if (found == by_stem.end()) continue;
      used_.try_emplace(candidate.folder, candidate);
      return candidate.folder / found->second;
    }
    return {};
  }

  /// The files that lie where only those of the images so far belong.
  [[nodiscard]] std::set<std::filesystem::path> files_of_these_images() const {
    std::set<std::filesystem::path> files;
    for (const auto& [folder, found] : used_) {
      if (found.is_shared) continue;
      for (const auto& [stem, name] : listings_.at(folder)) files.insert(folder / name);
    }
    return files;
  }

  /// The files of those images, and of the rest of their dataset with its other splits.
  [[nodiscard]] std::set<std::filesystem::path> files_of_dataset() const {
    std::map<std::filesystem::path, depth> homes;
    for (const auto& [folder, found] : used_) {
      const std::filesystem::path home = found.tree.empty() ? folder : found.tree;
      homes.emplace(home, found.tree.empty() ? depth::top_only : depth::whole_tree);
      for (const std::filesystem::path& split : {home, home.parent_path()}) {
        if (!is_split_name(split.filename().native())) continue;
        for (const std::string& name : subfolders_of(split.parent_path())) {
          if (is_split_name(name)) homes[split.parent_path() / name] = depth::whole_tree;
        }
      }
    }
    std::set<std::filesystem::path> files;
    for (const auto& [home, reach] : homes) {
      for (const std::string& name : xml_files(home, reach)) files.insert(home / name);
    }
    return files;
  }

 private:
  struct place {
    std::filesystem::path folder;
    std::filesystem::path tree = {};  ///< The folder such as Annotations, if `folder` is in one.
    bool is_shared = false;           ///< With images in other folders.
  };
  using listing = std::map<std::string, std::string, std::less<>>;

  const std::vector<place>& places_for(const std::filesystem::path& images) {
    const auto [entry, is_new] = places_.try_emplace(images);
    std::vector<place>& places = entry->second;
    if (!is_new) return places;
    places.push_back({absolute_folder(images / ".")});
    const target_folders around{places.front().folder};
    for (const std::filesystem::path& tree : around.trees) {
      places.push_back({absolute_folder(tree / around.part), tree});
      places.push_back({tree, tree, true});
    }
    return places;
  }

  const listing& listing_of(const std::filesystem::path& folder) {
    const auto [entry, is_new] = listings_.try_emplace(folder);
    if (!is_new) return entry->second;
    for (const std::string& name : xml_files(folder, depth::top_only)) {
      entry->second.emplace(less_extension(name), name);
    }
    return entry->second;
  }

  std::map<std::filesystem::path, std::vector<place>> places_;  // By the images' folder.
  std::map<std::filesystem::path, listing> listings_;
  std::map<std::filesystem::path, place> used_;
};

}  // namespace millrace::inline v1::detail::voc

#endif  // MILLRACE_DATASET_DETAIL_VOC_LAYOUT_HPP
