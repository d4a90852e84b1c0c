// Refuses images whose boxes are in a format or a place that no reader takes them from.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_SIDE_FILES_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_SIDE_FILES_HPP

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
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

  /// Throws if a file that is named like one of `images` holds boxes. Each file is read once.
  template <class Names>
  void check_has_no_boxes(const std::filesystem::path& root, const Names& images) {
    std::vector<std::filesystem::path> files;
    std::vector<std::string_view> owners;
    for (const std::string& image : images) {
      const auto named_alike = by_stem_.extract(std::filesystem::path{image}.stem());
      if (named_alike.empty()) continue;
      files.insert(files.end(), named_alike.mapped().begin(), named_alike.mapped().end());
      owners.resize(files.size(), image);
    }
    if (const std::optional<std::size_t> found = first_with_boxes(files)) {
      const std::filesystem::path& path = files[*found];
      fail(errc::unsupported, "the boxes of ", (root / owners[*found]).native(), " are in ",
           path.native(),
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
  around.check_has_no_boxes(folder, images_under(folder, depth::whole_tree));
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_SIDE_FILES_HPP
