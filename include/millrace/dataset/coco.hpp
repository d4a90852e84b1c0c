// The images and boxes that a JSON file in COCO's form lists.
#ifndef MILLRACE_DATASET_COCO_HPP
#define MILLRACE_DATASET_COCO_HPP

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1 {

struct coco_options {
  /// The classes in label order. By default the categories' names, in the order of their ids.
  std::vector<std::string> classes = {};
  std::filesystem::path root = {};  ///< Where the images are. By default the file's folder.
  progress_callback progress = {};
  std::stop_token stop = {};
  bool boxes_only = false;  ///< Passes over masks and keypoints.
};

/// Every image in the file's order, with its objects, and the column "image_id". An object is a
/// box, a crowd flag, and any polygons, run lengths and keypoints, or a panoptic segment.
/// A box with CVAT's rotation gives the upright box around it.
/// An image with a malformed annotation is rejected, and so is an annotation of an unknown image.
struct coco : image_list {
  MILLRACE_ON_USE
  explicit coco(const std::filesystem::path& path, const coco_options& options = {});
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_COCO_HPP
