// Where a YOLO dataset keeps its images and its label files.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_LAYOUT_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_LAYOUT_HPP

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include "millrace/dataset/detail/class_folders.hpp"

namespace millrace::inline v1::detail::yolo {

struct layout {
  std::filesystem::path base;  ///< What holds `images` and `labels`.
  std::filesystem::path images;
  std::filesystem::path labels;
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

/// `folder` holds `images`, or is that, or is a split such as "train" inside it.
inline std::optional<layout> find_layout(const std::filesystem::path& folder) {
  std::filesystem::path given = std::filesystem::absolute(folder).lexically_normal();
  if (!given.has_filename()) given = given.parent_path();
  const auto is_images = [](const std::filesystem::path& path) {
    return ascii_lower_case(path.filename().native()) == "images";
  };
  if (is_images(given) || is_images(given.parent_path())) {
    const std::filesystem::path base =
        (is_images(given) ? given : given.parent_path()).parent_path();
    if (const auto labels = subfolder_named(base, "labels"); !labels.empty()) {
      return layout{base, folder, is_images(given) ? labels : labels / given.filename()};
    }
  }
  const std::filesystem::path labels = subfolder_named(folder, "labels");
  if (labels.empty()) return std::nullopt;
  const std::filesystem::path images = subfolder_named(folder, "images");
  return images.empty() ? std::nullopt : std::optional{layout{given, images, labels}};
}

/// The .txt files under `folder`, relative to it.
inline std::set<std::string> label_files(const std::filesystem::path& folder) {
  std::set<std::string> found;
  std::set<std::filesystem::path> visited;
  for (std::vector<std::string> pending{""}; !pending.empty();) {
    const std::string prefix = pending.back();
    pending.pop_back();
    std::error_code absent;
    const std::filesystem::path real = std::filesystem::canonical(folder / prefix, absent);
    if (absent || !visited.insert(real).second) continue;
    open_folder{real}.list([&](const open_folder::entry& entry) {
      if (is_clutter(entry.name)) return;
      if (entry.is_folder) {
        pending.push_back(prefix + std::string{entry.name} + '/');
      } else if (has_extension(entry.name, {"txt"})) {
        found.insert(prefix + std::string{entry.name});
      }
    });
  }
  return found;
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_LAYOUT_HPP
