// Images with YOLO's label files: images/a.jpg has its boxes in labels/a.txt, or images/a.txt.
#ifndef MILLRACE_DATASET_YOLO_HPP
#define MILLRACE_DATASET_YOLO_HPP

#include <filesystem>
#include <stop_token>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/image_folder.hpp"

namespace millrace::inline v1 {

/// Lists `folder`, which holds `images` and `labels`, or is one such as `images/train`, or has each
/// label file beside its image. An image whose label file is empty or absent has no objects, and a
/// polygon gives the box around it. Names come from data.yaml, classes.txt or a .names file. Any
/// `classes` renumber those, or stand for them. Malformed rows, and label files with no image, are
/// rejected.
struct yolo_folder : image_list {
  MILLRACE_ON_USE
  explicit yolo_folder(const std::filesystem::path& folder, const folder_options& options = {});
};

/// Whether `folder` is laid out so, and has any label file. An error if its subfolders may as well
/// be classes, or its label files are astray.
MILLRACE_ON_USE
bool is_yolo_folder(const std::filesystem::path& folder);

struct yolo_list_options {
  progress_callback progress = {};
  std::stop_token stop = {};
};

/// Gives the images of a list such as train.txt their boxes, by the same rules. A list that has
/// labels or annotations, or whose images have no label files, stays as it is.
MILLRACE_ON_USE
image_list with_yolo_boxes(image_list images, const yolo_list_options& options = {});

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_YOLO_HPP
