// Applies a canvas's geometric operations to its mask, boxes and points.
#ifndef MILLRACE_IMAGE_DETAIL_TARGETS_FOLLOWER_HPP
#define MILLRACE_IMAGE_DETAIL_TARGETS_FOLLOWER_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/image/annotations.hpp"
#include "millrace/image/detail/padding.hpp"
#include "millrace/image/detail/targets/instance_follower.hpp"
#include "millrace/image/detail/targets/mask_fill.hpp"
#include "millrace/image/detail/targets/mask_plan.hpp"

namespace millrace::inline v1::detail {

/// Replaces `box` with the bounding box of its mapped corners, clipped to `frame`.
inline void move_box(object_box& box, const affine_map& mapping, image_size frame) noexcept {
  const point a = mapping.map({box.left, box.top});
  const point b = mapping.map({box.right, box.top});
  const point c = mapping.map({box.left, box.bottom});
  const point d = mapping.map({box.right, box.bottom});
  const auto fit = [&](double& low, double& high, std::initializer_list<double> all,
                       std::size_t extent) {
    const double least = std::min(all);
    const double most = std::max(all);
    low = std::clamp(least, 0.0, static_cast<double>(extent));
    high = std::clamp(most, 0.0, static_cast<double>(extent));
    box.visible = high > low ? box.visible * ((high - low) / (most - least)) : 0;
  };
  fit(box.left, box.right, {a.x, b.x, c.x, d.x}, frame.width);
  fit(box.top, box.bottom, {a.y, b.y, c.y, d.y}, frame.height);
}

/// A pixel index stays in view down to -1, exclusive: a flip takes `width - 0.5` to -0.5.
inline void move_point(keypoint& landmark, const affine_map& mapping, image_size frame,
                       bool is_index) noexcept {
  constexpr double slack = 1e-6;  // So that rounding does not lose a point on the edge.
  const double least = is_index ? slack - 1 : -slack;
  const double beyond = is_index ? -slack : slack;  // An index of `width` is past the last pixel.
  const auto [x, y] = mapping.map({landmark.x, landmark.y});
  const bool stays = landmark.visible && x >= least && y >= least &&
                     x <= static_cast<double>(frame.width) + beyond &&
                     y <= static_cast<double>(frame.height) + beyond;
  landmark = stays ? keypoint{x, y} : keypoint{.visible = false};
}

/// Boxes and points are clipped after each operation, so padding never restores a cropped part.
/// The mask's operations are deferred in a `mask_plan`.
class follower {
 public:
  void clear() noexcept {
    mask.close();
    instances.clear();
    boxes_.clear();
    points_.clear();
  }

  void open(const annotations& given, image_size size, const target_options& options) {
    clear();
    if (!given.mask.values.empty()) {
      if (given.mask.size != size || given.mask.values.size() != size.area()) {
        fail(errc::mismatch, "the mask is ", given.mask.size, " with ", given.mask.values.size(),
             " values, but the image is ", size);
      }
      mask.open(given.mask, options.mask_fill ? *options.mask_fill : fill_of_lone_mask(given.mask));
    }
    options_ = options;
    mask_bits_ = mask.fill() > 255 ? 16 : given.mask.bits;
    boxes_ = given.boxes;
    points_ = given.points;
    instances.open(given, size, options);
    move_shapes({}, size);
  }

  void crop(const rectangle& block) {
    move_shapes({.x0 = -real(block.left), .y0 = -real(block.top)}, block.size());
    for_open_plans([&](index_map& x, index_map& y) {
      x.crop(block.left, block.width);
      y.crop(block.top, block.height);
    });
  }

  void pad(const margins& added, image_size padded, padding_mode mode) {
    move_shapes({.x0 = real(added.left), .y0 = real(added.top)}, padded);
    const image_size inner = mask.size();
    for_open_plans([&](index_map& x, index_map& y) {
      x.pad(added.left, added.right);
      y.pad(added.top, added.bottom);
    });
    if (!mask.is_open() || mode == padding_mode::constant) return;
    fill_margins(mask.materialize(), inner, 1, added, mode);
  }

  void resize(image_size from, image_size to) {
    move_shapes(
        {.xx = real(to.width) / real(from.width), .yy = real(to.height) / real(from.height)}, to);
    for_open_plans([&](index_map& x, index_map& y) {
      x.resize(to.width);
      y.resize(to.height);
    });
  }

  void flip_horizontally(image_size size) noexcept {
    move_boxes({.xx = -1, .x0 = real(size.width)}, size);
    move_points({.xx = -1, .x0 = last_position(size.width)}, size);
    for_open_plans([](index_map& x, index_map& /*y*/) { x.flip(); });
  }

  void flip_vertically(image_size size) noexcept {
    move_boxes({.yy = -1, .y0 = real(size.height)}, size);
    move_points({.yy = -1, .y0 = last_position(size.height)}, size);
    for_open_plans([](index_map& /*x*/, index_map& y) { y.flip(); });
  }

  void move_shapes(const affine_map& mapping, image_size frame) noexcept {
    move_boxes(mapping, frame);
    move_points(mapping, frame);
  }

  /// Adds the targets of `other`, whose image was pasted at `place` in this image of `size`.
  void paste(const follower& other, const rectangle& place, image_size size) {
    const affine_map mapping{.x0 = real(place.left), .y0 = real(place.top)};
    for (const object_box& box : other.boxes_) move_box(boxes_.emplace_back(box), mapping, size);
    const auto move = [&](keypoint& landmark) {
      move_point(landmark, mapping, size, options_.points_are_indices);
    };
    for (const keypoint& landmark : other.points_) move(points_.emplace_back(landmark));
    instances.paste(other.instances, place, size, boxes_.size(), move);
    if (!mask.is_open()) return;
    if (!other.mask.is_open()) fail(errc::mismatch, "an image with a mask cannot take one without");
    other.mask.write(mask.materialize() + place.top * size.width + place.left, size.width);
  }

  [[nodiscard]] std::span<object_box> boxes() noexcept { return boxes_; }

  [[nodiscard]] bool empty() const noexcept {
    return !mask.is_open() && boxes_.empty() && points_.empty();
  }

  void read_shapes(annotations& into) const {
    into.points = points_;
    into.boxes.clear();
    for (const object_box& box : boxes_) {
      if (is_kept(box)) into.boxes.push_back(box);
    }
    instances.read([&](std::size_t at) { return is_kept(boxes_[at]); }, into);
  }

  /// `into` may be the mask that was opened.
  void read_mask(index_mask& into) {
    into.bits = mask_bits_;
    into.size = mask.is_open() ? mask.size() : image_size{};
    const std::uint16_t* const values = mask.is_open() ? mask.materialize() : nullptr;
    into.values.assign(values, values + into.size.area());
  }

  mask_plan mask;
  instance_follower instances;

 private:
  static double real(std::size_t count) noexcept { return static_cast<double>(count); }

  [[nodiscard]] bool is_kept(const object_box& box) const noexcept {
    const double side = std::min(box.right - box.left, box.bottom - box.top);
    return box.visible > 0 && box.visible >= options_.min_box_visible &&
           side >= options_.min_box_side;
  }

  /// Calls `change` with the index maps of the mask, and with those of the instance masks.
  template <class Change>
  void for_open_plans(const Change& change) {
    if (mask.is_open()) change(mask.x, mask.y);
    if (instances.masks.is_open()) change(instances.masks.x, instances.masks.y);
  }

  /// Where a flip takes a point at 0.
  [[nodiscard]] double last_position(std::size_t side) const noexcept {
    return real(side) - (options_.points_are_indices ? 1 : 0);
  }

  void move_boxes(const affine_map& mapping, image_size frame) noexcept {
    for (object_box& box : boxes_) move_box(box, mapping, frame);
  }

  void move_points(const affine_map& mapping, image_size frame) noexcept {
    const auto move = [&](keypoint& landmark) {
      move_point(landmark, mapping, frame, options_.points_are_indices);
    };
    for (keypoint& landmark : points_) move(landmark);
    instances.move_keypoints(mapping, move);
  }

  target_options options_;
  std::size_t mask_bits_ = 8;
  std::vector<object_box> boxes_;
  std::vector<keypoint> points_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TARGETS_FOLLOWER_HPP
