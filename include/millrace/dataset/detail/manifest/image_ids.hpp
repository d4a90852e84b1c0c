// Finding the image that a manifest names without its extension.
#ifndef MILLRACE_DATASET_DETAIL_MANIFEST_IMAGE_IDS_HPP
#define MILLRACE_DATASET_DETAIL_MANIFEST_IMAGE_IDS_HPP

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/dataset/detail/folder_walk.hpp"
#include "millrace/formats/detail/file_names.hpp"

namespace millrace::inline v1::detail {

class image_ids {
 public:
  /// Lists every image under `root`.
  explicit image_ids(const std::filesystem::path& root) {
    const folder_walk walk{root, {}};
    for (const auto& [folder, names] : walk.images) {
      for (const std::string& name : names) {
        if (!has_image_extension(name)) continue;
        by_stem_.emplace(less_extension(name).substr(name.rfind('/') + 1), name);
      }
    }
  }

  /// The images at the path `id` with an extension. Failing those, the ones whose paths end so.
  [[nodiscard]] std::vector<std::string> find(const std::string& id) const {
    std::vector<std::string> exact;
    std::vector<std::string> deeper;
    const auto [first, end] = by_stem_.equal_range(id.substr(id.rfind('/') + 1));
    for (auto found = first; found != end; ++found) {
      const std::string_view path = less_extension(found->second);
      if (path == id) exact.push_back(found->second);
      if (path.ends_with('/' + id)) deeper.push_back(found->second);
    }
    return exact.empty() ? deeper : exact;
  }

 private:
  std::multimap<std::string, std::string> by_stem_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MANIFEST_IMAGE_IDS_HPP
