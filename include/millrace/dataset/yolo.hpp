// Images with YOLO's label files: images/a.jpg has its boxes in labels/a.txt, or images/a.txt.
#ifndef MILLRACE_DATASET_YOLO_HPP
#define MILLRACE_DATASET_YOLO_HPP

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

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
/// be classes, or if it has boxes that `yolo_folder` would not read, such as Pascal VOC's.
bool is_yolo_folder(const std::filesystem::path& folder, const folder_options& options = {});

struct yolo_list_options {
  progress_callback progress = {};
  std::stop_token stop = {};
  std::filesystem::path yolo_yaml = {};  ///< Both as in `folder_options`.
  millrace::yolo_rows yolo_rows = millrace::yolo_rows::automatic;
};

/// Gives the images of a list such as train.txt their boxes, by the same rules. A list that has
/// labels or annotations, or whose images have no label files, stays as it is. Boxes that would not
/// be read are an error, unless the list has masks.
MILLRACE_ON_USE
image_list with_yolo_boxes(image_list images, const yolo_list_options& options = {});

namespace detail {

/// `yolo_folder`, `voc_folder` or `image_folder`, by the files of boxes that one search finds.
MILLRACE_ON_USE
image_list folder_with_any_boxes(const std::filesystem::path& folder,
                                 const folder_options& options);

/// Likewise `with_yolo_boxes` or `with_voc_boxes`.
MILLRACE_ON_USE
image_list with_any_boxes(image_list images, const yolo_list_options& options);

/// The `names` in a dataset's YAML, as a class list. An error if their ids have gaps.
std::vector<std::string> yolo_classes(const std::filesystem::path& yaml);

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_YOLO_HPP
