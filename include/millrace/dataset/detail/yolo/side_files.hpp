// Finds images whose boxes are in a format or a place that YOLO's readers do not take them from.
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

/// A file with the boxes of an image that has none of YOLO's label files.
struct other_boxes {
  std::filesystem::path image;
  std::filesystem::path file;

  [[nodiscard]] bool are_vocs() const { return has_extension(file.native(), {"xml"}); }

  [[noreturn]] void refuse() const {
    fail(errc::unsupported, "the boxes of ", image.native(), " are in ", file.native(),
         are_vocs() ? ", in Pascal VOC's XML; read them with voc_folder or with_voc_boxes"
                    : ", where Millrace does not read them; put rows in YOLO's format in a folder "
                      "\"labels\" beside \"images\", or leave the boxes out with `yolo=false`");
  }
};

/// The .txt and .xml files in and around some folders of images, by their names less extension.
class side_files {
 public:
  /// Adds the files in `folder`, and in its `target_folders`.
  void add_around(const std::filesystem::path& folder, depth reach) {
    add(folder, reach);
    const target_folders around{folder};
    for (const std::filesystem::path& tree : around.trees) {
      // Only the matching subfolder is searched, since other splits reuse the same names.
      add(tree / around.part, depth::whole_tree);
      add(tree, depth::top_only);
    }
  }

  [[nodiscard]] bool empty() const { return by_stem_.empty(); }

  /// The first file that is named like one of `images` and holds boxes. Each file is read once.
  template <class Names>
  std::optional<other_boxes> find_boxes(const std::filesystem::path& root, const Names& images) {
    std::vector<std::filesystem::path> files;
    std::vector<std::string_view> owners;
    for (const std::string& image : images) {
      const auto named_alike = by_stem_.extract(std::filesystem::path{image}.stem());
      if (named_alike.empty()) continue;
      files.insert(files.end(), named_alike.mapped().begin(), named_alike.mapped().end());
      owners.resize(files.size(), image);
    }
    const std::optional<std::size_t> found = first_with_boxes(files);
    if (!found) return std::nullopt;
    return other_boxes{root / owners[*found], files[*found]};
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

/// The boxes of any image under `folder`, which is in none of YOLO's layouts. A caller who gives
/// masks wants segmentation, so none are looked for then.
inline std::optional<other_boxes> other_boxes_under(const std::filesystem::path& folder,
                                                    const folder_options& options) {
  if (!options.masks.empty()) return std::nullopt;
  side_files around;
  around.add_around(folder, depth::whole_tree);
  if (around.empty()) return std::nullopt;
  return around.find_boxes(folder, images_under(folder, depth::whole_tree));
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_SIDE_FILES_HPP
