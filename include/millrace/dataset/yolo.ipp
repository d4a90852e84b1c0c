// The definitions behind yolo.hpp.
#ifndef MILLRACE_DATASET_YOLO_IPP
#define MILLRACE_DATASET_YOLO_IPP

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/detail/caption_files.hpp"
#include "millrace/dataset/detail/yolo/list_reader.hpp"
#include "millrace/dataset/detail/yolo/reader.hpp"
#include "millrace/dataset/voc.hpp"
#include "millrace/dataset/yolo.hpp"

namespace millrace::inline v1 {

MILLRACE_ON_USE
MILLRACE_INLINE yolo_folder::yolo_folder(const std::filesystem::path& folder,
                                         const folder_options& options) {
  std::optional<detail::yolo::layout> found = detail::yolo::labelled_layout(folder);
  if (!found) found = detail::yolo::parallel_layout(folder);
  if (!found) {
    detail::fail(
        errc::not_found, folder.native(), " neither holds images and labels, nor is a ",
        "folder such as images/train beside labels/train, nor has label files beside its images");
  }
  image_list::operator=(detail::yolo::reader<>{*found, options}.read());
}

MILLRACE_INLINE bool is_yolo_folder(const std::filesystem::path& folder,
                                    const folder_options& options) {
  if (detail::yolo::checked_layout(folder, options)) return true;
  if (const auto others = detail::yolo::other_boxes_under(folder, options)) others->refuse();
  return false;
}

MILLRACE_ON_USE
MILLRACE_INLINE image_list detail::folder_with_any_boxes(const std::filesystem::path& folder,
                                                         const folder_options& options) {
  if (const std::optional<yolo::layout> found = yolo::checked_layout(folder, options)) {
    if (found->is_side_by_side()) check_most_hold_boxes(found->images);
    return yolo::reader<>{*found, options}.read();
  }
  const std::optional<yolo::other_boxes> others = yolo::other_boxes_under(folder, options);
  if (!others) return image_folder{folder, options};
  if (!others->are_vocs()) others->refuse();
  return voc_folder{folder, options};
}

MILLRACE_ON_USE
MILLRACE_INLINE image_list detail::with_any_boxes(image_list images,
                                                  const yolo_list_options& options) {
  const std::optional<yolo::other_boxes> others = yolo::list_reader<>{images, options}.read();
  if (!others) return images;
  if (!others->are_vocs()) others->refuse();
  return with_voc_boxes(std::move(images), {options.progress, options.stop});
}

MILLRACE_INLINE std::vector<std::string> detail::yolo_classes(const std::filesystem::path& yaml) {
  std::vector<std::string> classes;
  yolo::description dataset = yolo::read_named_yaml(yaml);
  dataset.number_by(classes);
  if (classes.empty() || dataset.names.rbegin()->first != classes.size() - 1) {
    fail(errc::invalid_argument, yaml.native(), " is no class list, as its ids do not run from 0 ",
         "without gaps; give it as `yolo_yaml`");
  }
  return classes;
}

MILLRACE_ON_USE
MILLRACE_INLINE image_list with_yolo_boxes(image_list images, const yolo_list_options& options) {
  if (const auto others = detail::yolo::list_reader<>{images, options}.read()) others->refuse();
  return images;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_YOLO_IPP
