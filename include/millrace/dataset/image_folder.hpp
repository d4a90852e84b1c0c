// The images in a folder: one subfolder for each class, or all together and unlabelled.
#ifndef MILLRACE_DATASET_IMAGE_FOLDER_HPP
#define MILLRACE_DATASET_IMAGE_FOLDER_HPP

#include <filesystem>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1 {

/// How to read YOLO's rows of more than five numbers. Five are always a class and a box.
enum class yolo_rows {
  automatic,  ///< As the YAML's `kpt_shape` or the rows themselves show. In doubt, an error.
  boxes,      ///< A class and a box. Any keypoints, confidence and track id after it are dropped.
  polygons,   ///< A class and a polygon's points, perhaps with a confidence and a track id.
};

struct folder_options {
  /// The classes in label order, such as a training set's. By default the subfolders, sorted,
  /// and for a split such as "val" those of the splits beside it too.
  std::vector<std::string> classes = {};
  progress_callback progress = {};
  std::stop_token stop = {};
  /// A folder for `with_masks`, which may be inside this one. With it, subfolders are classes only
  /// if `classes` names them.
  std::filesystem::path masks = {};
  /// For `yolo_folder`: the dataset's YAML, with its `names` and any `kpt_shape`. By default one
  /// near the images. "none" reads no YAML.
  std::filesystem::path yolo_yaml = {};
  millrace::yolo_rows yolo_rows = millrace::yolo_rows::automatic;
  bool arrays = false;  ///< Whether .npy files are listed too, for images that are rasters.
};

/// Lists a folder in torchvision's order. If its subfolders hold images, each is a class, with
/// everything below it. Hidden files, and files that are not images, are left out.
struct image_folder : image_list {
  explicit image_folder(const std::filesystem::path& folder, const folder_options& options = {});

 private:
  void add_classes(std::map<std::string, std::vector<std::string>>& images_by_folder,
                   const std::vector<std::string>& given);
};

/// Gives each image the file in `folder` that has its path less the extension, perhaps with
/// `_mask` added or without the image's first folders, or that is named as in Cityscapes. An image
/// that has none is rejected.
image_list with_masks(image_list images, const std::filesystem::path& folder);

/// Gives the list these rasters. One with a folder becomes a column, paired as in `with_masks`.
image_list with_rasters(image_list images, const std::vector<raster_role>& rasters);

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_IMAGE_FOLDER_HPP
