// The output of one pipeline (one view) for a batch: images, masks, boxes and points.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_VIEW_STORAGE_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_VIEW_STORAGE_HPP

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/load/detail/batch/image_storage.hpp"
#include "millrace/load/detail/batch/instance_storage.hpp"
#include "millrace/load/detail/batch/loaded.hpp"

namespace millrace::inline v1::detail {

/// Threads may store different samples at once.
class view_storage {
 public:
  view_storage(const view_format& format, const collation_rules& rules,
               const target_fields& targets, std::size_t capacity,
               std::pmr::memory_resource* memory)
      : targets_{targets},
        images_{format, rules, capacity, memory},
        geometry_(capacity),
        sizes_(2 * capacity),
        shapes_(targets.boxes || targets.points ? capacity : 0),
        instances_{shapes_.size(), targets.box_labels.has_value(), rules.are_box_masks_wanted},
        is_padded_{rules.collate == collation::padded} {}

  [[nodiscard]] const view_format& format() const noexcept { return images_.format(); }

  /// Stores the geometry, mask, boxes and points of `picture`, and has `write` store its values.
  void store(std::size_t sample, const canvas& picture, function_ref<void(void*)> write) {
    picture.check_size();
    const sample_contents& room = images_.room_for(sample, picture.size());
    write(room.image);
    if (room.mask != nullptr) picture.write_mask(room.mask);
    if (!shapes_.empty()) {
      picture.read_shapes(shapes_[sample]);
      instances_.forget(sample);
      if (!is_padded_) draw_ahead(sample);
    }
    geometry_[sample] = picture.geometry();
    sizes_[2 * sample] = static_cast<std::int64_t>(room.size.height);
    sizes_[2 * sample + 1] = static_cast<std::int64_t>(room.size.width);
  }

  /// Puts the first `count` samples together, once all are stored.
  void collate(std::size_t count) {
    images_.collate(count);
    collate_shapes(count);
    for (std::size_t sample = 0; is_padded_ && sample < count; ++sample) draw_ahead(sample);
  }

  /// For records with boxes. Not safe from many threads.
  [[nodiscard]] instance_contents instances(std::size_t sample, const schema& described) {
    instance_contents found = instances_.contents(sample, shapes_[sample], described);
    found.joints = targets_.joints;
    if (!targets_.box_masks) return found;
    found.mask_size = images_.size_of(sample);
    found.masks = instances_.masks(sample, shapes_[sample], found.mask_size);
    return found;
  }

  [[nodiscard]] view_contents contents(std::size_t count) noexcept {
    if (format().channels == 0) count = 0;
    view_contents view{.box_count = box_labels_.size(),
                       .boxes = boxes_.data(),
                       .box_labels = targets_.box_labels ? box_labels_.data() : nullptr,
                       .box_crowd = targets_.box_crowd ? box_crowd_.data() : nullptr,
                       .point_count = points_.size() / 4,
                       .points = points_.data(),
                       .geometry = {geometry_.data(), count},
                       .sizes = sizes_.data()};
    if (!shapes_.empty()) view.shapes = std::span{shapes_}.first(count);
    images_.describe(count, view);
    return view;
  }

 private:
  void draw_ahead(std::size_t sample) {
    if (targets_.box_masks) instances_.draw_ahead(sample, shapes_[sample], images_.size_of(sample));
  }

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

  target_fields targets_;
  image_storage images_;
  std::vector<crop_geometry> geometry_;
  std::vector<std::int64_t> sizes_;
  std::vector<annotations> shapes_;  // Each sample's boxes and points, before collation.
  instance_storage instances_;
  bool is_padded_;
  std::vector<float> boxes_;
  std::vector<std::int64_t> box_labels_;
  std::vector<std::uint8_t> box_crowd_;
  std::vector<float> points_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_VIEW_STORAGE_HPP
