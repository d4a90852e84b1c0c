// The fields of a record that follow its image: a mask, boxes and points.
#ifndef MILLRACE_DATASET_TARGETS_HPP
#define MILLRACE_DATASET_TARGETS_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/annotations.hpp"
#include "millrace/image/geometry.hpp"
#include "millrace/image/mask.hpp"
#include "millrace/record/record_view.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1 {

/// A field has a role if it has the role's name and type. Positions are in pixels of the upright
/// stored image.
enum class role {
  mask,        ///< "mask", an image of indices: raw grey pixels, or a PNG or a TIFF.
  boxes,       ///< "boxes", float32[?, 4]: left, top, right, bottom.
  box_labels,  ///< "box_labels", int64[?]: each box's class.
  box_crowd,   ///< "box_crowd", uint8[?]: 1 for a box around a crowd.
  points,      ///< "points", float32[?, 2]: x, y.
  placement,   ///< "millrace.placement", float64[8]: see `image_placement`.
  box_masks,   ///< "box_masks", bytes: each box's mask, from `encode_instance_masks`.
};

/// The field to put in a schema.
field field_for(role wanted);

/// "box_keypoints", float32[?, joints, 3]: x, y and visibility of each keypoint of each box.
field keypoints_field(std::size_t joints);
field_value keypoints_value(std::span<const joint> keypoints, std::size_t joints);

/// The source's own id of each class, such as COCO's category id: by default its label, and -1 for
/// a class that the source lacks. Nothing if the data joins parts whose ids differ.
std::optional<std::vector<std::int64_t>> class_ids_of(const schema& described);

/// The value of "boxes", from four numbers for each, and of "points", from two.
field_value boxes_value(std::span<const float> corners);
field_value points_value(std::span<const float> positions);

/// Where the original file lies in an image that `prepare` resized, cropped or padded.
struct image_placement {
  image_size original;  ///< The upright size of the file.
  point top_left;       ///< Where three of its corners are in the stored image.
  point top_right;
  point bottom_left;

  /// The stored image is the whole original, of `size`.
  static image_placement whole(image_size size) noexcept;

  /// Where a point of the original is in the stored image.
  [[nodiscard]] point map(point from) const noexcept;

  /// As stored: the width and height, then the corners. Zeros there stand for no placement.
  [[nodiscard]] std::array<double, 8> numbers() const noexcept;
};

/// Views into one record. What it lacks is empty.
struct record_targets {
  std::optional<stored_image> mask = {};
  std::span<const float> boxes = {};  ///< Four numbers for each.
  std::span<const std::int64_t> box_labels = {};
  std::span<const std::uint8_t> box_crowd = {};
  std::span<const float> points = {};  ///< Two numbers for each.
  std::optional<image_placement> placed = {};
  std::optional<std::span<const std::byte>> box_masks = {};
  std::span<const joint> box_keypoints = {};

  /// Decodes `box_masks`, and returns their size. `errc::corrupt` unless each box has one.
  image_size decode_box_masks(std::vector<instance_mask>& into) const;
};

/// The position of each role's field in a schema.
struct target_fields {
  std::optional<std::size_t> mask = {};
  std::optional<std::size_t> boxes = {};
  std::optional<std::size_t> box_labels = {};  ///< Only beside boxes, as is `box_crowd`.
  std::optional<std::size_t> box_crowd = {};
  std::optional<std::size_t> points = {};
  std::optional<std::size_t> placed = {};
  std::optional<std::uint16_t> mask_fill = {};  ///< The index of padding, if the schema records it.
  bool points_are_indices = false;            ///< As in `target_options`, if the schema records it.
  std::optional<std::size_t> box_masks = {};  ///< Like `box_keypoints`, only beside boxes.
  std::optional<std::size_t> box_keypoints = {};
  std::size_t joints = 0;  ///< The keypoints of each box.
  std::optional<joint_pairs> flip_pairs = {};

  /// The fields that follow the image at position `image`: those with a role's name and type, or
  /// as `assign_roles` said. A mask that is itself that image has no role.
  static target_fields of(const schema& described, std::optional<std::size_t> image);

  /// Whether there is a mask, boxes or points.
  [[nodiscard]] bool any() const noexcept { return mask || boxes || points; }

  /// `errc::corrupt` unless each box has its one label, flag and set of keypoints.
  [[nodiscard]] record_targets read(const record_view& record) const;
};

/// The indices of a record's mask, whether raw or a file. `into` keeps its memory.
void decode_mask(const stored_image& stored, index_mask& into, const decode_options& options = {});

namespace detail {

/// Whether `assign_roles` marked the field as still.
bool is_still(const schema& described, const std::string& name);

}  // namespace detail

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_TARGETS_HPP
