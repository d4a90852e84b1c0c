// Each sample's objects in one view of a batch, in the form that detectors take.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_INSTANCE_STORAGE_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_INSTANCE_STORAGE_HPP

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/dataset/targets.hpp"
#include "millrace/load/detail/batch/loaded.hpp"
#include "millrace/record/concatenated.hpp"

namespace millrace::inline v1::detail {

/// Drawn masks outweigh their image, and many programs use only the boxes. So a sample's masks are
/// drawn when they are first asked for, and from then on the loader's threads draw all ahead.
class instance_storage {
 public:
  /// All batches of a loader share `are_masks_wanted`.
  instance_storage(std::size_t capacity, bool has_labels,
                   std::shared_ptr<std::atomic<bool>> are_masks_wanted)
      : samples_(capacity),
        has_labels_{has_labels},
        are_masks_wanted_{std::move(are_masks_wanted)} {}

  /// Call when a sample is replaced.
  void forget(std::size_t sample) noexcept {
    samples_[sample].is_listed = samples_[sample].is_drawn = false;
  }

  /// `size` is that of the sample's image, with any padding.
  void draw_ahead(std::size_t sample, const annotations& objects, image_size size) {
    if (are_masks_wanted_->load(std::memory_order_relaxed)) draw(samples_[sample], objects, size);
  }

  [[nodiscard]] std::uint8_t* masks(std::size_t sample, const annotations& objects,
                                    image_size size) {
    are_masks_wanted_->store(true, std::memory_order_relaxed);
    draw(samples_[sample], objects, size);
    return samples_[sample].masks;
  }

  /// All but the masks and the image's id.
  [[nodiscard]] instance_contents contents(std::size_t sample, const annotations& objects,
                                           const schema& described) {
    arrays& own = samples_[sample];
    if (!own.is_listed) list(own, objects, described);
    return {.count = objects.boxes.size(),
            .boxes = own.boxes.data(),
            .labels = own.labels.data(),
            .crowd = own.crowd.data(),
            .areas = own.areas.data(),
            .keypoints = own.keypoints.data()};
  }

 private:
  struct arrays {
    std::vector<float> boxes;
    std::vector<std::int64_t> labels;
    std::vector<std::uint8_t> crowd;
    std::vector<float> areas;
    std::vector<float> keypoints;
    scratch_buffer mask_memory;
    std::uint8_t* masks = nullptr;
    bool is_listed = false;
    bool is_drawn = false;
  };

  static void draw(arrays& own, const annotations& objects, image_size size) {
    if (own.is_drawn) return;
    own.masks = own.mask_memory.reserve<std::uint8_t>(
        checked_product({objects.box_masks.size(), size.area()}, "a sample's instance masks"));
    for (std::size_t at = 0; at < objects.box_masks.size(); ++at) {
      draw_mask(objects.box_masks[at], own.masks + at * size.area(), size);
    }
    own.is_drawn = true;
  }

  void list(arrays& own, const annotations& objects, const schema& described) {
    for (auto* const numbers : {&own.boxes, &own.areas, &own.keypoints}) numbers->clear();
    own.labels.clear();
    own.crowd.clear();
    for (const object_box& box : objects.boxes) {
      for (const double edge : {box.left, box.top, box.right, box.bottom}) {
        own.boxes.push_back(static_cast<float>(edge));
      }
      own.labels.push_back(class_id_of(box.label, described));
      own.crowd.push_back(box.crowd ? 1 : 0);
      own.areas.push_back(static_cast<float>((box.right - box.left) * (box.bottom - box.top)));
    }
    for (const auto& [x, y, visibility] : objects.box_keypoints) {
      own.keypoints.insert(own.keypoints.end(), {x, y, visibility});
    }
    own.is_listed = true;
  }

  /// Boxes with no labels are of class 1, since detectors take 0 for the background.
  std::int64_t class_id_of(std::int64_t label, const schema& described) {
    if (!described.metadata.contains(class_ids_key)) return has_labels_ ? label : 1;
    if (class_ids_.empty()) class_ids_ = class_ids_of(described).value_or(class_ids_);
    if (class_ids_.empty()) {
      fail(errc::mismatch, "the parts of the dataset give their classes different ids; give one ",
           "id for each class as `class_ids`");
    }
    if (static_cast<std::size_t>(label) >= class_ids_.size()) {
      fail(errc::mismatch, "the box label ", label, " is outside the ", class_ids_.size(),
           " `class_ids`");
    }
    return class_ids_[static_cast<std::size_t>(label)];
  }

  std::vector<arrays> samples_;
  bool has_labels_;
  std::shared_ptr<std::atomic<bool>> are_masks_wanted_;
  std::vector<std::int64_t> class_ids_;  // Read at their first use.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_INSTANCE_STORAGE_HPP
