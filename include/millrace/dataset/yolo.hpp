// Images with YOLO's label files: images/a.jpg has its boxes in labels/a.txt.
#ifndef MILLRACE_DATASET_YOLO_HPP
#define MILLRACE_DATASET_YOLO_HPP

#include <filesystem>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/image_folder.hpp"

namespace millrace::inline v1 {

/// Lists `folder`, which holds `images` and `labels`, or is one such as `images/train`. An image
/// whose label file is empty or absent has no objects, and a polygon gives the box around it.
/// Unless `classes` are given, they come from data.yaml, classes.txt or a .names file, if any.
/// Malformed rows, and label files with no image, are rejected.
struct yolo_folder : image_list {
  MILLRACE_ON_USE
  explicit yolo_folder(const std::filesystem::path& folder, const folder_options& options = {});
};

/// Whether `folder` is laid out so, and has any label file.
MILLRACE_ON_USE
bool is_yolo_folder(const std::filesystem::path& folder);

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_YOLO_HPP
