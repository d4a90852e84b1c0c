// The definitions behind yolo.hpp.
#ifndef MILLRACE_DATASET_YOLO_IPP
#define MILLRACE_DATASET_YOLO_IPP

#include <filesystem>
#include <optional>
#include <utility>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/detail/yolo/list_reader.hpp"
#include "millrace/dataset/detail/yolo/reader.hpp"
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

MILLRACE_ON_USE
MILLRACE_INLINE bool is_yolo_folder(const std::filesystem::path& folder) {
  const std::optional<detail::yolo::layout> found = detail::yolo::labelled_layout(folder);
  if (found) detail::yolo::check_has_no_class_folders(*found);
  return found.has_value();
}

MILLRACE_ON_USE
MILLRACE_INLINE image_list with_yolo_boxes(image_list images, const yolo_list_options& options) {
  detail::check_consistent(images);
  if (!images.labels.empty() || !images.annotations.empty()) return images;
  return detail::yolo::list_reader<>{images, options}.read().value_or(std::move(images));
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_YOLO_IPP
