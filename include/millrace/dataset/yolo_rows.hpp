// What the numbers in a row of a YOLO label file are.
#ifndef MILLRACE_DATASET_YOLO_ROWS_HPP
#define MILLRACE_DATASET_YOLO_ROWS_HPP

namespace millrace::inline v1 {

/// How to read a row of more than five numbers. A row of five is always a class and a box.
enum class yolo_rows {
  automatic,  ///< As the YAML's `kpt_shape` or the rows themselves show. In doubt, an error.
  boxes,      ///< A class and a box. Any keypoints, confidence and track id after it are dropped.
  polygons,   ///< A class and a polygon's points, perhaps with a confidence and a track id.
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_YOLO_ROWS_HPP
