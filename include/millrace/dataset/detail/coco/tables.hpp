// The parts of a COCO file that are kept, before they are checked against each other.
#ifndef MILLRACE_DATASET_DETAIL_COCO_TABLES_HPP
#define MILLRACE_DATASET_DETAIL_COCO_TABLES_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "millrace/image/instance_mask.hpp"

namespace millrace::inline v1::detail::coco {

// An id is kept as text, so that 7, 7.0 and "7" are equal. An absent id is empty.

struct image_row {
  std::string id;
  std::string file_name;
  double width = 0;
  double height = 0;
};

/// An annotation's "segmentation". Here and among keypoints, whatever is no number is kept as NaN.
struct raw_segmentation {
  polygon_list polygons;
  bool is_run_lengths = false;
  std::vector<double> size;  ///< Height, width.
  std::vector<double> counts;
  std::string compressed_counts;
};

struct annotation_row {
  std::string id;
  std::string image_id;
  std::string category_id;
  std::array<double, 4> bbox{};  ///< Left, top, width, height.
  double rotation = 0;  ///< CVAT's attribute: degrees clockwise, about the centre of the bbox.
  std::size_t bbox_size = 0;
  bool is_bbox_numeric = true;
  std::uint8_t crowd = 0;  ///< `iscrowd`, or 2 for any value but 0 and 1.
  raw_segmentation outline;
  std::vector<double> keypoints;
  bool is_panoptic = false;  ///< It stands for a whole image, and its objects are its `segments`.
  std::string file_name;
  std::vector<annotation_row> segments;
};

struct category_row {
  std::string id;
  std::string name;
  std::optional<std::int64_t> label = {};   ///< None if the given class list lacks the name.
  std::vector<std::string> keypoints = {};  ///< Their names.
};

struct tables {
  std::deque<image_row> images;
  std::deque<annotation_row> annotations;
  std::deque<category_row> categories;
};

}  // namespace millrace::inline v1::detail::coco

#endif  // MILLRACE_DATASET_DETAIL_COCO_TABLES_HPP
