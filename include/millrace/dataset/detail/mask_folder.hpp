// Pairs images with the masks, or the rasters, in a folder.
#ifndef MILLRACE_DATASET_DETAIL_MASK_FOLDER_HPP
#define MILLRACE_DATASET_DETAIL_MASK_FOLDER_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "millrace/dataset/detail/folder_walk.hpp"
#include "millrace/dataset/detail/lists.hpp"

namespace millrace::inline v1::detail {

/// Drops the folders at and under `masks` from what a walk of `root` found.
inline void leave_out_masks(std::map<std::string, std::vector<std::string>>& images_by_folder,
                            const std::filesystem::path& root, const std::filesystem::path& masks) {
  for (const auto& [folder, names] : images_by_folder) {
    if (std::error_code absent; !std::filesystem::equivalent(root / folder, masks, absent))
      continue;
    if (folder.empty()) {
      fail(errc::invalid_argument, "the masks in ", masks.native(), " cannot be told from the ",
           "images; give them a folder of their own, or list the pairs in a manifest");
    }
    const std::string found = folder;
    std::erase_if(images_by_folder, [&](const auto& item) {
      return item.first == found || item.first.starts_with(found + '/');
    });
    return;
  }
}

class mask_folder {
 public:
  mask_folder(const std::filesystem::path& folder, const std::string& noun) {
    const folder_walk walk{folder, {.arrays = noun != "mask"}};
    for (const auto& [subfolder, names] : walk.images) {
      for (const std::string& name : names)
        by_stem_[std::string{less_extension(name)}].push_back(name);
    }
    if (by_stem_.empty())
      fail(errc::invalid_argument, "there are no ", noun, "s in ", folder.native());
    for (const char* suffix : cityscapes_suffixes) {
      const auto has_it = [&](const auto& item) { return item.first.ends_with(suffix); };
      if (std::none_of(by_stem_.begin(), by_stem_.end(), has_it)) continue;
      cityscapes_suffix_ = suffix;
      break;
    }
  }

  /// The path, less extension, that an image's mask is expected at.
  [[nodiscard]] std::string stem_for(std::string_view image) const {
    constexpr std::string_view camera = "_leftImg8bit";
    const std::string_view stem = less_extension(image);
    if (cityscapes_suffix_.empty() || !stem.ends_with(camera)) return std::string{stem};
    return concat(stem.substr(0, stem.size() - camera.size()), cityscapes_suffix_);
  }

  /// The masks that fit the most of an image's path. A PNG wins over other formats.
  [[nodiscard]] std::vector<std::string> find(std::string_view image) const {
    for (std::string stem = stem_for(image);; stem.erase(0, stem.find('/') + 1)) {
      for (const char* suffix : {"", "_mask"}) {
        const auto found = by_stem_.find(stem + suffix);
        if (found == by_stem_.end()) continue;
        std::vector<std::string> pngs = found->second;
        std::erase_if(pngs, [](const std::string& name) { return !has_extension(name, {"png"}); });
        return pngs.empty() ? found->second : pngs;
      }
      if (stem.find('/') == std::string::npos) return {};
    }
  }

 private:
  // They number the classes differently, so one serves for a whole folder: the first that it has.
  static constexpr const char* cityscapes_suffixes[] = {
      "_gtFine_labelIds", "_gtFine_labelTrainIds", "_gtCoarse_labelIds", "_gtCoarse_labelTrainIds"};

  std::string_view cityscapes_suffix_;
  std::map<std::string, std::vector<std::string>> by_stem_;
};

/// Fills `paths`, which is part of `images`. `noun` is "mask" or "raster".
inline void pair_files(image_list& images, const std::filesystem::path& folder,
                       const std::string& noun, std::vector<std::string>& paths) {
  const mask_folder masks{folder, noun};
  const std::filesystem::path place = std::filesystem::absolute(folder);
  std::multimap<std::size_t, std::string> faults;
  std::map<std::string, std::size_t> owners;
  paths.assign(images.size(), {});
  for (std::size_t index = 0; index < images.size(); ++index) {
    const std::string& name = images.names[index];
    const std::vector<std::string> found = masks.find(name);
    if (found.empty()) {
      faults.emplace(index, concat("it has no ", noun, ": ", folder.native(), " lacks ",
                                   masks.stem_for(name), ".png"));
      continue;
    }
    if (found.size() > 1)
      faults.emplace(index, concat("its ", noun, " could be ", found[0], " or ", found[1]));
    paths[index] = place / found[0];
    if (std::error_code absent;
        noun != "mask" && std::filesystem::equivalent(paths[index], images.root / name, absent))
      faults.emplace(index, "it is in the folder of rasters; keep that beside the images' folder");
    const std::size_t owner = owners.emplace(found[0], index).first->second;
    if (images.names[owner] == name) continue;
    const auto shared = [&](std::size_t other) {
      return concat("its ", noun, " ", found[0], " fits ", images.names[other], " too");
    };
    faults.emplace(index, shared(owner));
    if (!faults.contains(owner)) faults.emplace(owner, shared(index));
  }
  reject(images, faults);
}

inline void pair_masks(image_list& images, const std::filesystem::path& folder) {
  pair_files(images, folder, "mask", images.masks);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MASK_FOLDER_HPP
