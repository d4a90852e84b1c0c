// The rows of YOLO's label files, whose coordinates are normalized to run from 0 to 1:
//   class x y width height [keypoints] [confidence] [track id]
//   class x1 y1 x2 y2 x3 y3 ...        [confidence] [track id]
// One row can fit both formats, so all the rows of a dataset decide together.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_ROWS_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_ROWS_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/core/error.hpp"
#include "millrace/dataset/detail/yolo/yaml.hpp"
#include "millrace/dataset/image_folder.hpp"
#include "millrace/image/detail/targets/joints.hpp"

namespace millrace::inline v1::detail::yolo {

using row_numbers = std::span<const double>;  ///< What follows a row's class.
using box_edges = std::array<double, 4>;      ///< Left, top, right, bottom.

/// The numbers in a row, the class first. A decimal comma counts as a point.
inline std::vector<double> numbers_in(std::string row) {
  std::replace(row.begin(), row.end(), '\t', ' ');
  std::vector<double> numbers;
  for (const std::string_view word : split_at(row, ' ')) {
    if (word.empty()) continue;
    std::string pointed{word};
    if (!word.ends_with(',')) std::replace(pointed.begin(), pointed.end(), ',', '.');
    const std::optional<double> number = parse_number<double>(pointed);
    if (!number || !std::isfinite(*number)) fail(errc::corrupt, "\"", word, "\" is no number");
    numbers.push_back(*number);
  }
  return numbers;
}

inline bool is_normalized(double number) {
  constexpr double slack = 0.01;  // For rounding in the tool that wrote the row.
  return number >= -slack && number <= 1 + slack;
}

inline box_edges edges_of_box(row_numbers row) {
  return {row[0] - row[2] / 2, row[1] - row[3] / 2, row[0] + row[2] / 2, row[1] + row[3] / 2};
}

inline box_edges edges_of_polygon(row_numbers points) {
  box_edges edges{points[0], points[1], points[0], points[1]};
  for (std::size_t at = 2; at < points.size(); at += 2) {
    edges = {std::min(edges[0], points[at]), std::min(edges[1], points[at + 1]),
             std::max(edges[2], points[at]), std::max(edges[3], points[at + 1])};
  }
  return edges;
}

/// Whether `tail` is nothing, a confidence, or a confidence and a track id.
inline bool is_prediction_tail(row_numbers tail) {
  if (tail.empty()) return true;
  if (tail.size() > 2 || !is_normalized(tail[0])) return false;
  return tail.size() == 1 || (tail[1] >= 0 && tail[1] == std::floor(tail[1]));
}

/// Whether `row` is three points or more, and then a prediction's tail of `tail_size` numbers.
inline bool fits_polygon(row_numbers row, std::size_t tail_size) {
  if (row.size() < 6 + tail_size || row.size() % 2 != tail_size % 2) return false;
  const row_numbers points = row.first(row.size() - tail_size);
  return std::all_of(points.begin(), points.end(), is_normalized) &&
         is_prediction_tail(row.last(tail_size));
}

/// Whether the numbers after the box are a confidence, a track id, both, or keypoints whose every
/// third number is a visibility flag.
inline bool has_known_tail(row_numbers row) {
  const row_numbers tail = row.subspan(4);
  if (is_prediction_tail(tail)) return true;
  if (tail.size() == 1) return tail[0] == std::floor(tail[0]);
  for (std::size_t at = 2; at < tail.size(); at += 3) {
    if (tail[at] != 0 && tail[at] != 1 && tail[at] != 2) return false;
  }
  return tail.size() >= 3 && is_prediction_tail(tail.last(tail.size() % 3));
}

/// Whether the first four numbers make a box within the image, as a polygon's often do not.
inline bool starts_with_box(row_numbers row) {
  constexpr double overhang = 0.05;  // Not every tool clips its boxes.
  const box_edges box = edges_of_box(row);
  return std::min(box[0], box[1]) >= -overhang && std::max(box[2], box[3]) <= 1 + overhang;
}

/// Whether `row` could be a box and keypoints, with one of them inside the box or none labelled.
/// Four corners of a parallelogram are an oriented box instead.
inline bool may_be_pose(row_numbers row) {
  const auto diagonals_meet = [&](std::size_t axis) {
    return std::abs(row[axis] + row[4 + axis] - row[2 + axis] - row[6 + axis]) < 0.003;
  };
  if (!starts_with_box(row) || (row.size() == 8 && diagonals_meet(0) && diagonals_meet(1))) {
    return false;
  }
  const box_edges box = edges_of_box(row);
  bool is_labelled = false;
  for (std::size_t at = 4; at + 1 < row.size(); at += row.size() % 2 == 0 ? 2U : 3U) {
    const double x = row[at];
    const double y = row[at + 1];
    if (x >= box[0] && x <= box[2] && y >= box[1] && y <= box[3]) return true;
    is_labelled = is_labelled || x > 0 || y > 0;
  }
  return !is_labelled;
}

/// How a dataset's rows of more than five numbers are read.
struct row_format {
  bool is_polygon = true;
  std::size_t tail_size = 0;  ///< The numbers after a polygon's points.
  bool takes_any_tail = false;
  std::size_t joints = 0;      ///< The keypoints after a box.
  std::size_t dimensions = 0;  ///< The numbers of a keypoint: 2, or 3 with a visibility.

  /// Appends `joints` keypoints of a row that has a box, or else throws the cause. A bare box has
  /// none labelled. Without visibilities, a keypoint at (0, 0) is not labelled.
  void add_keypoints(row_numbers row, std::vector<joint>& keypoints) const {
    const row_numbers tail = row.subspan(4);
    if (tail.empty() || joints == 0) return keypoints.resize(keypoints.size() + joints);
    const std::size_t used = joints * dimensions;
    if (tail.size() < used || !is_prediction_tail(tail.subspan(used))) {
      fail(errc::corrupt, "there are ", tail.size(), " numbers after the box, and ", joints,
           " keypoints take ", used);
    }
    for (std::size_t at = 0; at < used; at += dimensions) {
      const double implied = tail[at] == 0 && tail[at + 1] == 0 ? 0 : 2;
      keypoints.push_back(
          joint_of(tail[at], tail[at + 1], dimensions == 3 ? tail[at + 2] : implied));
    }
  }

  /// The box of `row`, or else throws the cause. `keypoint_numbers` is the YAML's, or 0.
  [[nodiscard]] box_edges box_of(row_numbers row, std::size_t keypoint_numbers) const {
    const bool is_box = row.size() <= 4 || !is_polygon;
    const std::size_t used = is_box ? 4 : row.size() - tail_size;
    if (row.size() < 4 || (!is_box && (used < 6 || used % 2 != 0))) refuse(row);
    for (const double number : row.first(used)) {
      if (is_normalized(number)) continue;
      fail(errc::corrupt, number, " is no share of the image's size, from 0 to 1");
    }
    if (!is_box) {
      if (!is_prediction_tail(row.subspan(used))) refuse(row);
      return edges_of_polygon(row.first(used));
    }
    if (!takes_any_tail && row.size() != 4 + keypoint_numbers && !has_known_tail(row)) refuse(row);
    if (row[2] < 0 || row[3] < 0) fail(errc::corrupt, "the width or height is negative");
    return edges_of_box(row);
  }

 private:
  [[noreturn]] static void refuse(row_numbers row) {
    fail(errc::corrupt, "there are ", row.size() + 1, " numbers, and a row is a class and then x, ",
         "y, width and height, or a polygon's points, in one format throughout",
         row.size() > 4 ? "; if all rows start with a box, give `yolo_rows=boxes`" : "");
  }
};

/// Counts how many of a dataset's long rows fit each format.
class row_census {
 public:
  /// `pose` is the YAML's.
  void add(row_numbers row, const pose_layout& pose) {
    ++rows_;
    if (row.size() == 4 + pose.numbers()) {
      ++of_kpt_shape_;
      if (pose.dimensions == 2 || pose.dimensions == 3) kpt_shape_ = {pose.joints, pose.dimensions};
    }
    if (has_known_tail(row)) ++flagged_by_joints_[(row.size() - 4) / 3];
    bool is_polygon = false;
    for (std::size_t tail_size = 0; tail_size < polygons_.size(); ++tail_size) {
      if (!fits_polygon(row, tail_size)) continue;
      ++polygons_[tail_size];
      is_polygon = true;
    }
    if (fits_polygon(row, 2) &&
        edges_of_polygon(row) != edges_of_polygon(row.first(row.size() - 2))) {
      tail_enlarges_box_ = true;
    }
    if (has_known_tail(row) && (!is_polygon || starts_with_box(row))) ++known_tails_;
    if (is_polygon && may_be_pose(row)) ++poses_by_length_[row.size()];
  }

  /// The format that most rows fit, or nothing if two formats fit equally well. If no format fits,
  /// this returns polygons, and each bad row is then reported with its line.
  [[nodiscard]] std::optional<row_format> settle(yolo_rows given) const {
    if (given == yolo_rows::boxes) return boxes(true);
    const auto* const best = std::max_element(polygons_.begin(), polygons_.end());
    const row_format polygons{.tail_size = static_cast<std::size_t>(best - polygons_.begin())};
    if (given == yolo_rows::polygons) return polygons;
    if (is_most(of_kpt_shape_) || (is_most(known_tails_) && known_tails_ > *best)) {
      return boxes(false);
    }
    const bool may_be_poses = std::any_of(poses_by_length_.begin(), poses_by_length_.end(),
                                          [&](const auto& each) { return is_most(each.second); });
    const bool may_be_tracks = tail_enlarges_box_ && polygons_[2] == polygons_[0];
    if (may_be_poses || may_be_tracks || known_tails_ >= std::max<std::size_t>(*best, 1)) return {};
    return polygons;
  }

 private:
  /// With the keypoints of `kpt_shape`, or else as many as most rows have visibility flags for.
  [[nodiscard]] row_format boxes(bool takes_any_tail) const {
    row_format format{.is_polygon = false, .takes_any_tail = takes_any_tail};
    if (is_most(of_kpt_shape_)) {
      std::tie(format.joints, format.dimensions) = kpt_shape_;
    } else if (is_most(known_tails_)) {
      format.joints = std::ranges::max_element(flagged_by_joints_, {}, [](const auto& each) {
                        return each.second;
                      })->first;
      format.dimensions = 3;
    }
    return format;
  }

  /// Three quarters, so that a few malformed rows do not change how the rest are read.
  [[nodiscard]] bool is_most(std::size_t count) const { return 4 * count >= 3 * rows_; }

  std::size_t rows_ = 0;
  std::size_t of_kpt_shape_ = 0;           // Rows of the length that `kpt_shape` gives.
  std::size_t known_tails_ = 0;            // Rows that are a box with `has_known_tail`.
  std::array<std::size_t, 3> polygons_{};  // Rows that are polygons, by tail size.
  std::map<std::size_t, std::size_t> poses_by_length_;
  std::map<std::size_t, std::size_t> flagged_by_joints_;
  std::pair<std::size_t, std::size_t> kpt_shape_;
  bool tail_enlarges_box_ = false;  // In some row, if the tail is read as a point.
};

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_ROWS_HPP
