// Takes the SAX events inside an annotation's "segmentation" or "keypoints".
#ifndef MILLRACE_DATASET_DETAIL_COCO_INSTANCE_EVENTS_HPP
#define MILLRACE_DATASET_DETAIL_COCO_INSTANCE_EVENTS_HPP

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/dataset/detail/coco/tables.hpp"

namespace millrace::inline v1::detail::coco {

/// Events return true, for the parser to go on.
class instance_events {
 public:
  /// Becomes active if an annotation's `key` is "segmentation" or "keypoints".
  void begin(std::string_view key, annotation_row& row) {
    outline_ = key == "segmentation" ? &row.outline : nullptr;
    numbers_ = key == "keypoints" ? &row.keypoints : nullptr;
    if (outline_ != nullptr) *outline_ = {};
    is_bare_ = false;
    is_active_ = outline_ != nullptr || numbers_ != nullptr;
  }

  /// True until the value has ended.
  [[nodiscard]] bool is_active() const noexcept { return is_active_; }

  void key(std::string_view name) {
    if (depth_ != 1 || !is_in_run_lengths()) return;
    numbers_ = name == "size" ? &outline_->size : name == "counts" ? &outline_->counts : nullptr;
  }

  bool enter(bool is_object) {
    if (outline_ != nullptr && depth_ == 0) outline_->is_run_lengths = is_object;
    const bool is_part = outline_ != nullptr && depth_ == 1 && !is_object && !is_bare_;
    if (is_part && !is_in_run_lengths()) numbers_ = &outline_->polygons.emplace_back();
    if (depth_ != 0 && !is_part) number(no_number);
    ++depth_;
    return true;
  }

  bool leave() {
    is_active_ = --depth_ != 0;
    if (is_active_) return true;
    // All of a file's annotations are held at once.
    if (numbers_ != nullptr) numbers_->shrink_to_fit();
    if (outline_ == nullptr) return true;
    for (std::vector<double>& polygon : outline_->polygons) polygon.shrink_to_fit();
    return true;
  }

  /// A polygon may also come bare, and not in a list of them. A mix of the two is malformed.
  bool number(double value) {
    if (numbers_ == nullptr && !is_in_run_lengths()) {
      numbers_ = &outline_->polygons.emplace_back();
      is_bare_ = true;
    }
    const bool is_between_polygons =
        outline_ != nullptr && !is_in_run_lengths() && depth_ == 1 && !is_bare_;
    if (is_between_polygons) value = no_number;
    if (numbers_ != nullptr) numbers_->push_back(value);
    is_active_ = depth_ != 0;
    return true;
  }

  /// A string, or an empty text for null.
  bool text(std::string_view value) {
    if (depth_ == 0 && value.empty()) {
      is_active_ = false;
    } else if (depth_ == 1 && is_in_run_lengths() && numbers_ == &outline_->counts) {
      outline_->compressed_counts = value;
    } else {
      number(parse_number<double>(value).value_or(no_number));
    }
    return true;
  }

 private:
  static constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

  [[nodiscard]] bool is_in_run_lengths() const noexcept {
    return outline_ != nullptr && outline_->is_run_lengths;
  }

  raw_segmentation* outline_ = nullptr;
  std::vector<double>* numbers_ = nullptr;  // Where the next number goes.
  std::size_t depth_ = 0;
  bool is_active_ = false;
  bool is_bare_ = false;  // The segmentation is one polygon's numbers.
};

}  // namespace millrace::inline v1::detail::coco

#endif  // MILLRACE_DATASET_DETAIL_COCO_INSTANCE_EVENTS_HPP
