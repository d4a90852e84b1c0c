// Images with Pascal VOC's XML: JPEGImages/a.jpg has its boxes in Annotations/a.xml, or in a.xml.
#ifndef MILLRACE_DATASET_VOC_HPP
#define MILLRACE_DATASET_VOC_HPP

#include <filesystem>
#include <stop_token>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/image_folder.hpp"

namespace millrace::inline v1 {

/// Lists `folder`, which holds images, or folders such as `JPEGImages` and `Annotations`, and gives
/// the images their boxes as `with_voc_boxes` does. Subfolders are classes, and must then be those
/// of the objects. An XML file with boxes and no image is rejected.
struct voc_folder : image_list {
  MILLRACE_ON_USE
  explicit voc_folder(const std::filesystem::path& folder, const folder_options& options = {});
};

struct voc_options {
  progress_callback progress = {};
  std::stop_token stop = {};
};

/// Gives each image the boxes in the XML file of its name, as they are written. A `difficult`
/// object gets the crowd flag. An image with no file has no objects, and one with a malformed file
/// is rejected. Unless the list has classes, they are the names in all splits of the dataset,
/// sorted. An error if no image has a file, or without MILLRACE_WITH_XML.
MILLRACE_ON_USE
image_list with_voc_boxes(image_list images, const voc_options& options = {});

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_VOC_HPP
