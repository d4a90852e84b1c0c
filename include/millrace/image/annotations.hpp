// What is known of an image and moves with it: a mask, boxes and points.
#ifndef MILLRACE_IMAGE_ANNOTATIONS_HPP
#define MILLRACE_IMAGE_ANNOTATIONS_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "millrace/image/instance_mask.hpp"
#include "millrace/image/mask.hpp"

namespace millrace::inline v1 {

/// A box around an object, in pixels: one around all of a 640x480 image ends at (640, 480).
struct object_box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;
  std::int64_t label = 0;
  bool crowd = false;
  double visible = 1;  ///< The share of its area that clipping has left.

  friend bool operator==(const object_box&, const object_box&) = default;
};

/// One that leaves the image keeps its place in the list, and becomes (0, 0) and not `visible`.
struct keypoint {
  double x = 0;
  double y = 0;
  bool visible = true;

  friend bool operator==(const keypoint&, const keypoint&) = default;
};

/// One of an object's keypoints. One that leaves the image becomes all zeros.
struct joint {
  float x = 0;
  float y = 0;
  float visibility = 0;  ///< As in COCO: 0 for not labelled, 1 for hidden, 2 for visible.

  friend bool operator==(const joint&, const joint&) = default;
};

/// The positions, among an object's keypoints, of each left one and its right one.
using joint_pairs = std::vector<std::array<std::size_t, 2>>;

/// Any part may be empty. A box is kept or dropped together with its mask and keypoints.
struct annotations {
  index_mask mask = {};  ///< Of the image's size.
  std::vector<object_box> boxes = {};
  std::vector<keypoint> points = {};
  std::vector<instance_mask> box_masks = {};  ///< One for each box, of the image's size.
  std::vector<joint> box_keypoints = {};      ///< Equally many for each box, box after box.
};

struct target_options {
  /// If false, a loader leaves the masks, boxes, points and rasters of its records as ordinary
  /// fields.
  bool follow = true;
  /// The index of a mask's padding. By default the dataset's. On one frame, `mask.ignored()`
  /// for class indices, and 0 for a mask that is blank or has white objects on black.
  std::optional<std::uint16_t> mask_fill = {};
  double min_box_side = 1;     ///< A box that ends up narrower or lower, in pixels, is dropped.
  double min_box_visible = 0;  ///< So is one with a smaller share of its area left, or with none.
  /// Points are pixel indices, as torchvision's KeyPoints are: a flip takes x to `width - 1 - x`,
  /// and not to `width - x`. A loader also does so for a dataset that was made from KeyPoints.
  bool points_are_indices = false;
  /// The keypoints of a box that change places in a flip. By default the dataset's. Without any
  /// list, even an empty one, flipping keypoints is an error.
  std::optional<joint_pairs> flip_pairs = {};
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_ANNOTATIONS_HPP
