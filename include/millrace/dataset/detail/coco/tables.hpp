// The parts of a COCO file that are kept, before they are checked against each other.
#ifndef MILLRACE_DATASET_DETAIL_COCO_TABLES_HPP
#define MILLRACE_DATASET_DETAIL_COCO_TABLES_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>

namespace millrace::inline v1::detail::coco {

// An id is kept as its text, so that 7, 7.0 and "7" are one. It is empty if absent.

struct image_row {
  std::string id;
  std::string file_name;
  double width = 0;
  double height = 0;
};

struct annotation_row {
  std::string id;
  std::string image_id;
  std::string category_id;
  std::array<double, 4> bbox{};  ///< Left, top, width, height.
  double rotation = 0;  ///< CVAT's attribute: degrees clockwise, about the centre of the bbox.
  std::size_t bbox_size = 0;
  bool is_bbox_numeric = true;
  std::uint8_t crowd = 0;  ///< 2 if it is neither 0 nor 1.
};

struct category_row {
  std::string id;
  std::string name;
};

struct tables {
  std::deque<image_row> images;
  std::deque<annotation_row> annotations;
  std::deque<category_row> categories;
};

}  // namespace millrace::inline v1::detail::coco

#endif  // MILLRACE_DATASET_DETAIL_COCO_TABLES_HPP
