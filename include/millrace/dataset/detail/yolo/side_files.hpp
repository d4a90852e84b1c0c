// Refuses images whose boxes are in a format or a place that no reader takes them from.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_SIDE_FILES_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_SIDE_FILES_HPP

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/dataset/detail/yolo/layout.hpp"
#include "millrace/dataset/image_folder.hpp"

namespace millrace::inline v1::detail::yolo {

/// The .txt and .xml files in and around some folders of images, by their names less extension.
class side_files {
 public:
  /// Adds the files in `folder`. If `folder` or an ancestor is named like `images` or `JPEGImages`,
  /// also adds the files in its siblings that are named like `labelTxt` or `Annotations`.
  void add_around(const std::filesystem::path& folder, depth reach) {
    add(folder, reach);
    std::filesystem::path part;
    for (auto above = absolute_folder(folder); above.has_relative_path();
         above = above.parent_path()) {
      if (!is_images_name(above.filename().native())) {
        part = above.filename() / part;
        continue;
      }
      for (const std::string& name : subfolders_of(above.parent_path())) {
        if (!is_targets_name(name)) continue;
        // Only the matching subfolder is searched, since other splits reuse the same names.
        const std::filesystem::path sibling = above.parent_path() / name;
        add(sibling / part, depth::whole_tree);
        add(sibling, depth::top_only);
      }
      return;
    }
  }

  [[nodiscard]] bool empty() const { return by_stem_.empty(); }

  /// Throws if a file that is named like `image` holds boxes. Each file is read once.
  void check_has_no_boxes(const std::filesystem::path& image) {
    const auto files = by_stem_.extract(image.stem());
    if (files.empty()) return;
    for (const std::filesystem::path& path : files.mapped()) {
      if (!has_boxes(path)) continue;
      fail(errc::unsupported, "the boxes of ", image.native(), " are in ", path.native(),
           has_extension(path.native(), {"xml"})
               ? voc_cure
               : ", where Millrace does not read them; put rows in YOLO's format in a folder "
                 "\"labels\" beside \"images\", or leave the boxes out with `yolo=false`");
    }
  }

 private:
  void add(const std::filesystem::path& folder, depth reach) {
    if (!visited_.insert(folder).second) return;
    const auto is_side = [](std::string_view name) { return has_extension(name, {"txt", "xml"}); };
    for (const std::string& name : files_under(folder, reach, is_side)) {
      by_stem_[std::filesystem::path{name}.stem()].push_back(folder / name);
    }
  }

  std::set<std::filesystem::path> visited_;
  std::map<std::string, std::vector<std::filesystem::path>> by_stem_;
};

/// For images without YOLO's label files: throws if `options` say how to read such files.
template <class Options>
void check_has_no_yolo_options(const Options& options, const std::string& source) {
  if (options.yolo_yaml.empty() && options.yolo_rows == yolo_rows::automatic) return;
  fail(errc::not_found, source, " has no label files for `yolo_yaml` and `yolo_rows`");
}

/// Throws if any image under `folder`, which is in none of YOLO's layouts, has boxes.
inline void check_has_no_boxes(const std::filesystem::path& folder) {
  side_files around;
  around.add_around(folder, depth::whole_tree);
  if (around.empty()) return;
  for (const std::string& name : images_under(folder, depth::whole_tree)) {
    around.check_has_no_boxes(folder / name);
  }
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_SIDE_FILES_HPP
