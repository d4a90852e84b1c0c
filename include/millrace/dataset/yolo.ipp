// The definitions behind yolo.hpp.
#ifndef MILLRACE_DATASET_YOLO_IPP
#define MILLRACE_DATASET_YOLO_IPP

#include <filesystem>
#include <optional>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/detail/yolo/reader.hpp"
#include "millrace/dataset/yolo.hpp"

namespace millrace::inline v1 {

MILLRACE_ON_USE
MILLRACE_INLINE yolo_folder::yolo_folder(const std::filesystem::path& folder,
                                         const folder_options& options) {
  const std::optional<detail::yolo::layout> found = detail::yolo::find_layout(folder);
  if (!found) {
    detail::fail(errc::not_found, folder.native(), " neither holds images and labels, nor is a ",
                 "folder such as images/train beside labels/train");
  }
  image_list::operator=(detail::yolo::reader<>{*found, options}.read());
}

MILLRACE_ON_USE
MILLRACE_INLINE bool is_yolo_folder(const std::filesystem::path& folder) {
  const std::optional<detail::yolo::layout> found = detail::yolo::find_layout(folder);
  return found && !detail::yolo::label_files(found->labels).empty();
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_YOLO_IPP
