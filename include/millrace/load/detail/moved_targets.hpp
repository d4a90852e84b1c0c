// Turns a batch's transformed masks, boxes and points back into record values, for `augment`.
#ifndef MILLRACE_LOAD_DETAIL_MOVED_TARGETS_HPP
#define MILLRACE_LOAD_DETAIL_MOVED_TARGETS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "millrace/dataset/targets.hpp"
#include "millrace/image/detail/formats/png.hpp"
#include "millrace/load/batch.hpp"

namespace millrace::inline v1::detail {

/// Call `replace` for each sample in order. The values that it sets last until the next call.
class moved_targets {
 public:
  moved_targets(const batch<std::uint8_t>& augmented, const target_fields& fields)
      : batch_{augmented}, fields_{fields} {}

  /// Overwrites all targets but the mask among `values`, the fields of the sample's original
  /// record.
  void replace(std::size_t sample, std::span<field_value> values) {
    static constexpr std::array<double, 8> no_placement{};  // The stored geometry includes it.
    if (fields_.placed) values[*fields_.placed] = field_value::array(no_placement);
    if (fields_.boxes) replace_boxes(static_cast<float>(sample), values);
    if (fields_.box_masks || fields_.box_keypoints) replace_instances(sample, values);
    if (fields_.points) values[*fields_.points] = take_points(static_cast<float>(sample));
  }

  /// The transformed mask of a sample whose record has the mask `original`. Safe from many threads.
  [[nodiscard]] index_mask mask_of(std::size_t sample, const stored_image& original) const {
    const image_size size = batch_.geometry[sample].output;
    const std::span indices{batch_.masks.data() + sample * size.area(), size.area()};
    // A 16-bit mask stays 16-bit, so that later padding uses the same index.
    const bool is_wide =
        has_16_bits(original) || *std::max_element(indices.begin(), indices.end()) > 255;
    return {size, {indices.begin(), indices.end()}, is_wide ? 16U : 8U};
  }

 private:
  static bool has_16_bits(const stored_image& mask) {
    if (mask.encoding == image_encoding::raw) return false;
    if (sniff_format(mask.bytes) == image_format::png) return png::is_16_bit(mask.bytes);
    index_mask decoded;
    decode_mask(mask, decoded);
    return decoded.bits == 16;
  }

  void replace_boxes(float sample, std::span<field_value> values) {
    const std::size_t first = next_box_;
    corners_.clear();
    for (; next_box_ < batch_.boxes.shape(0) && batch_.boxes(next_box_, 0) == sample; ++next_box_) {
      const float* const row = batch_.boxes.data() + 5 * next_box_;
      corners_.insert(corners_.end(), row + 1, row + 5);
    }
    values[*fields_.boxes] = boxes_value(corners_);
    const auto part_of = [&](const auto& column) {
      return field_value::array(std::span{column.data() + first, next_box_ - first});
    };
    if (fields_.box_labels) values[*fields_.box_labels] = part_of(batch_.box_labels);
    if (fields_.box_crowd) values[*fields_.box_crowd] = part_of(batch_.box_crowd);
  }

  void replace_instances(std::size_t sample, std::span<field_value> values) {
    const view_contents view = contents_of(batch_.storage(), 0);
    const annotations& objects = view.shapes[sample];
    if (fields_.box_keypoints) {
      values[*fields_.box_keypoints] = keypoints_value(objects.box_keypoints, fields_.joints);
    }
    if (!fields_.box_masks) return;
    box_masks_ = encode_instance_masks(objects.box_masks, batch_.geometry[sample].output);
    values[*fields_.box_masks] = box_masks_;
  }

  /// A point that left the image is stored as NaN, which no later step brings back into view.
  field_value take_points(float sample) {
    positions_.clear();
    for (; next_point_ < batch_.points.shape(0) && batch_.points(next_point_, 0) == sample;
         ++next_point_) {
      const float* const row = batch_.points.data() + 4 * next_point_;
      for (const float place : {row[1], row[2]}) {
        positions_.push_back(row[3] != 0 ? place : std::numeric_limits<float>::quiet_NaN());
      }
    }
    return points_value(positions_);
  }

  const batch<std::uint8_t>& batch_;
  const target_fields& fields_;
  std::size_t next_box_ = 0;
  std::size_t next_point_ = 0;
  std::vector<float> corners_;
  std::vector<float> positions_;
  std::vector<std::byte> box_masks_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_MOVED_TARGETS_HPP
