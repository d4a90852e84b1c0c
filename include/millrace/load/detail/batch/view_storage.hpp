// The output of one pipeline (one view) for a batch: images, masks, boxes and points.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_VIEW_STORAGE_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_VIEW_STORAGE_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include "millrace/dataset/targets.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/load/detail/batch/loaded.hpp"
#include "millrace/load/detail/batch/memory.hpp"

namespace millrace::inline v1::detail {

/// The shape and element size of a view's images. All zeros if the records have no image.
struct view_format {
  image_size size = {};
  std::size_t channels = 0;
  std::size_t value_bytes = 0;

  [[nodiscard]] std::size_t image_values() const noexcept { return size.area() * channels; }

  friend bool operator==(const view_format&, const view_format&) = default;
};

/// Threads may store different samples at once.
class view_storage {
 public:
  view_storage(const view_format& format, const target_fields& targets, std::size_t capacity,
               std::pmr::memory_resource* memory)
      : format_{format},
        targets_{targets},
        images_{
            allocate_batch_buffer(checked_product({capacity, format.size.width, format.size.height,
                                                   format.channels, format.value_bytes},
                                                  "a batch"),
                                  memory)},
        masks_{allocate_batch_buffer(
            checked_product({targets.mask ? capacity : 0, format.size.area(), sizeof(std::int32_t)},
                            "a batch"),
            memory)},
        geometry_(capacity),
        shapes_(targets.boxes || targets.points ? capacity : 0) {}

  [[nodiscard]] const view_format& format() const noexcept { return format_; }

  [[nodiscard]] std::byte* image(std::size_t sample) const noexcept {
    return images_.get() + sample * format_.image_values() * format_.value_bytes;
  }

  /// Null without masks.
  [[nodiscard]] std::int32_t* masks() const noexcept {
    return reinterpret_cast<std::int32_t*>(masks_.get());
  }

  /// Stores the geometry, mask, boxes and points of `picture`. The pipeline writes the pixels.
  void store_targets(std::size_t sample, const canvas& picture) {
    geometry_[sample] = picture.geometry();
    if (masks_) picture.write_mask(masks() + sample * format_.size.area());
    if (!shapes_.empty()) picture.read_shapes(shapes_[sample]);
  }

  /// Collates the boxes and points of the first `count` samples into rows, once all are stored.
  void collate_shapes(std::size_t count) {
    if (shapes_.empty()) return;
    boxes_.clear();
    box_labels_.clear();
    box_crowd_.clear();
    points_.clear();
    const auto append = [](std::vector<float>& rows, auto... numbers) {
      (rows.push_back(static_cast<float>(numbers)), ...);
    };
    for (std::size_t sample = 0; sample < count; ++sample) {
      for (const object_box& box : shapes_[sample].boxes) {
        append(boxes_, sample, box.left, box.top, box.right, box.bottom);
        box_labels_.push_back(box.label);
        box_crowd_.push_back(box.crowd ? 1 : 0);
      }
      for (const keypoint& point : shapes_[sample].points) {
        append(points_, sample, point.x, point.y, point.visible);
      }
    }
  }

  [[nodiscard]] view_contents contents(std::size_t count, layout order) noexcept {
    const auto [width, height] = format_.size;
    if (!images_) count = 0;
    return {.images = images_.get(),
            .image_shape = order == layout::hwc
                               ? std::array{count, height, width, format_.channels}
                               : std::array{count, format_.channels, height, width},
            .masks = masks(),
            .mask_shape = masks_ ? std::array{count, height, width} : std::array<std::size_t, 3>{},
            .box_count = box_labels_.size(),
            .boxes = boxes_.data(),
            .box_labels = targets_.box_labels ? box_labels_.data() : nullptr,
            .box_crowd = targets_.box_crowd ? box_crowd_.data() : nullptr,
            .point_count = points_.size() / 4,
            .points = points_.data(),
            .geometry = {geometry_.data(), count}};
  }

 private:
  view_format format_;
  target_fields targets_;
  batch_buffer images_;
  batch_buffer masks_;
  std::vector<crop_geometry> geometry_;
  std::vector<annotations> shapes_;  // Each sample's boxes and points, before collation.
  std::vector<float> boxes_;
  std::vector<std::int64_t> box_labels_;
  std::vector<std::uint8_t> box_crowd_;
  std::vector<float> points_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_VIEW_STORAGE_HPP
