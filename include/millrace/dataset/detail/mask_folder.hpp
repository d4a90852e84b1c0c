// Pairs images with the masks in a folder.
#ifndef MILLRACE_DATASET_DETAIL_MASK_FOLDER_HPP
#define MILLRACE_DATASET_DETAIL_MASK_FOLDER_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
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

template <class... OnUse>
class mask_folder {
 public:
  explicit mask_folder(const std::filesystem::path& folder) {
    const folder_walk<> walk{folder, {}};
    for (const auto& [subfolder, names] : walk.images) {
      for (const std::string& name : names)
        by_stem_[std::string{less_extension(name)}].push_back(name);
    }
    if (by_stem_.empty()) fail(errc::invalid_argument, "there are no masks in ", folder.native());
  }

  /// The masks that fit the most of an image's path. A PNG wins over other formats.
  [[nodiscard]] std::vector<std::string> find(std::string_view image) const {
    for (std::string stem{less_extension(image)};; stem.erase(0, stem.find('/') + 1)) {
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
  std::map<std::string, std::vector<std::string>> by_stem_;
};

template <class... OnUse>
void pair_masks(image_list& images, const std::filesystem::path& folder) {
  const mask_folder<OnUse...> masks{folder};
  const std::filesystem::path place = std::filesystem::absolute(folder);
  std::multimap<std::size_t, std::string> faults;
  std::map<std::string, std::size_t> owners;
  images.masks.assign(images.size(), {});
  for (std::size_t index = 0; index < images.size(); ++index) {
    const std::string& name = images.names[index];
    const std::vector<std::string> found = masks.find(name);
    if (found.empty()) {
      faults.emplace(index, concat("it has no mask: ", folder.native(), " lacks ",
                                   less_extension(name), ".png"));
      continue;
    }
    if (found.size() > 1)
      faults.emplace(index, concat("its mask could be ", found[0], " or ", found[1]));
    images.masks[index] = place / found[0];
    const std::size_t owner = owners.emplace(found[0], index).first->second;
    if (images.names[owner] == name) continue;
    const auto shared = [&](std::size_t other) {
      return concat("its mask ", found[0], " fits ", images.names[other], " too");
    };
    faults.emplace(index, shared(owner));
    if (!faults.contains(owner)) faults.emplace(owner, shared(index));
  }
  reject(images, faults);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MASK_FOLDER_HPP
