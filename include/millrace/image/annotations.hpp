// What is known of an image and moves with it: a mask, boxes and points.
#ifndef MILLRACE_IMAGE_ANNOTATIONS_HPP
#define MILLRACE_IMAGE_ANNOTATIONS_HPP

#include <cstdint>
#include <optional>
#include <vector>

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

/// Any of the three may be empty.
struct annotations {
  index_mask mask = {};  ///< Of the image's size.
  std::vector<object_box> boxes = {};
  std::vector<keypoint> points = {};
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
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_ANNOTATIONS_HPP
