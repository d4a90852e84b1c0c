// The targets of a batch's samples as the values of records, for `augment` to store.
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
#include "millrace/load/batch.hpp"

namespace millrace::inline v1::detail {

/// Takes a batch's samples in order. The values that it sets last until the next call.
template <class... OnUse>
class moved_targets {
 public:
  moved_targets(const batch<std::uint8_t>& made, const target_fields& fields)
      : made_{made}, fields_{fields} {}

  /// `values` holds those of the record as it was.
  void replace(std::size_t sample, std::span<field_value> values) {
    static constexpr std::array<double, 8> no_placement{};  // The geometry has taken it in.
    if (fields_.placed) values[*fields_.placed] = field_value::array(no_placement);
    if (fields_.mask && made_.masks.size() != 0) replace_mask(sample, values[*fields_.mask]);
    if (fields_.boxes) replace_boxes(static_cast<float>(sample), values);
    if (fields_.points) values[*fields_.points] = take_points(static_cast<float>(sample));
  }

 private:
  /// A mask of 16 bits stays one, so that later padding has the same index.
  static bool has_16_bits(const stored_image& mask) noexcept {
    constexpr std::size_t png_depth_at = 24;
    return mask.encoding == image_encoding::encoded && mask.bytes.size() > png_depth_at &&
           mask.bytes[png_depth_at] == std::byte{16};
  }

  void replace_mask(std::size_t sample, field_value& value) {
    const image_size size = made_.geometry[sample].output;
    const std::span indices{made_.masks.data() + sample * size.area(), size.area()};
    const auto narrowed = [&]<class Index>(std::vector<Index>& into) {
      into.resize(indices.size());
      std::transform(indices.begin(), indices.end(), into.begin(),
                     [](std::int32_t index) { return static_cast<Index>(index); });
    };
    if (has_16_bits(value.image()) || *std::max_element(indices.begin(), indices.end()) > 255) {
      index_mask wide{.size = size, .bits = 16};
      narrowed(wide.values);
      mask_ = encode_mask(wide);
      value = stored_image{mask_, image_encoding::encoded, size.width, size.height, 1};
    } else {
      narrowed(mask_);
      value = stored_image{mask_, image_encoding::raw, size.width, size.height, 1};
    }
  }

  void replace_boxes(float sample, std::span<field_value> values) {
    const std::size_t first = next_box_;
    corners_.clear();
    for (; next_box_ < made_.boxes.shape(0) && made_.boxes(next_box_, 0) == sample; ++next_box_) {
      const float* const row = made_.boxes.data() + 5 * next_box_;
      corners_.insert(corners_.end(), row + 1, row + 5);
    }
    values[*fields_.boxes] = boxes_value(corners_);
    const auto part_of = [&](const auto& column) {
      return field_value::array(std::span{column.data() + first, next_box_ - first});
    };
    if (fields_.box_labels) values[*fields_.box_labels] = part_of(made_.box_labels);
    if (fields_.box_crowd) values[*fields_.box_crowd] = part_of(made_.box_crowd);
  }

  /// One that is out of view is stored as not a number, which is out of every view.
  field_value take_points(float sample) {
    positions_.clear();
    for (; next_point_ < made_.points.shape(0) && made_.points(next_point_, 0) == sample;
         ++next_point_) {
      const float* const row = made_.points.data() + 4 * next_point_;
      for (const float place : {row[1], row[2]}) {
        positions_.push_back(row[3] != 0 ? place : std::numeric_limits<float>::quiet_NaN());
      }
    }
    return points_value(positions_);
  }

  const batch<std::uint8_t>& made_;
  const target_fields& fields_;
  std::size_t next_box_ = 0;
  std::size_t next_point_ = 0;
  std::vector<std::byte> mask_;
  std::vector<float> corners_;
  std::vector<float> positions_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_MOVED_TARGETS_HPP
