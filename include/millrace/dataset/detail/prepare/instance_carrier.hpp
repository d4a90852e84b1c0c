// Draws the masks of a sample's boxes, and moves them and its keypoints as the recipe moved its
// image.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_INSTANCE_CARRIER_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_INSTANCE_CARRIER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "millrace/dataset/detail/prepare/placed_mask.hpp"
#include "millrace/dataset/image_list.hpp"
#include "millrace/image/detail/formats/png_mask.hpp"
#include "millrace/image/detail/targets/instance_plan.hpp"
#include "millrace/image/detail/targets/joints.hpp"

namespace millrace::inline v1::detail {

/// The size that a mask states. Empty for polygons.
inline image_size size_of(const segmentation& outline) noexcept {
  if (const auto* const runs = std::get_if<run_lengths>(&outline)) return runs->size;
  const auto* const mask = std::get_if<instance_mask>(&outline);
  return mask != nullptr ? mask->size : image_size{};
}

/// The mask of `outline` in an image of `size`. Normalized polygons are scaled to pixels first.
inline instance_mask mask_of(const segmentation& outline, image_size size, bool is_normalized) {
  const auto* const given = std::get_if<polygon_list>(&outline);
  if (given == nullptr || !is_normalized) return mask_from_segmentation(outline, size);
  polygon_list polygons = *given;
  for (std::vector<double>& polygon : polygons) {
    for (std::size_t at = 0; at < polygon.size(); ++at) {
      polygon[at] *= static_cast<double>(at % 2 == 0 ? size.width : size.height);
    }
  }
  return mask_from_polygons(polygons, size);
}

/// Turns masks by `reorient`, to match the opened image, and then moves them as `picture` was
/// moved.
inline void place_masks(std::span<instance_mask> masks, turn reorient,
                        const image_result& picture) {
  if (!reorient.any() && picture.frame().is_unmoved() && picture.shown().empty()) return;
  move_as_bit_planes(masks, [&](index_mask& planes) {
    turn_mask(planes, reorient);
    place_mask(planes, picture, 0);
  });
}

/// Moves the keypoints of boxes, with `joints` for each, by `moved`, which is affine.
template <class Move>
void place_keypoints(std::span<joint> keypoints, std::size_t joints,
                     const std::optional<joint_pairs>& pairs, const image_result& picture,
                     const Move& moved) {
  const image_size size = picture.frame().size;
  const auto is_shown = [&](point at) {
    if (!(at.y >= 0 && at.y <= static_cast<double>(size.height))) return false;
    if (picture.shown().empty()) return at.x >= 0 && at.x <= static_cast<double>(size.width);
    const shown_span row =
        picture.shown()[std::min(static_cast<std::size_t>(at.y), size.height - 1)];
    return row.begin != row.end && at.x >= row.begin && at.x <= row.end;
  };
  for (joint& each : keypoints) {
    const point at = moved(point{each.x, each.y});
    each = each.visibility > 0 && is_shown(at)
               ? joint{static_cast<float>(at.x), static_cast<float>(at.y), each.visibility}
               : joint{};
  }
  const point origin = moved(point{0, 0});
  const point across = moved(point{1, 0});
  const point down = moved(point{0, 1});
  const affine_map axes{across.x - origin.x, down.x - origin.x, 0,
                        across.y - origin.y, down.y - origin.y, 0};
  if (keypoints.empty() || joints < 2 || !mirrors(axes)) return;
  if (!pairs) refuse_flip_of_joints();
  check_flip_pairs(*pairs, joints);
  swap_joints(keypoints, joints, *pairs);
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_INSTANCE_CARRIER_HPP
