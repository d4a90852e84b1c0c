// Applies a canvas's geometric operations to the masks and keypoints of its boxes.
#ifndef MILLRACE_IMAGE_DETAIL_TARGETS_INSTANCE_FOLLOWER_HPP
#define MILLRACE_IMAGE_DETAIL_TARGETS_INSTANCE_FOLLOWER_HPP

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "millrace/image/detail/targets/instance_plan.hpp"
#include "millrace/image/detail/targets/joints.hpp"

namespace millrace::inline v1::detail {

/// Masks and keypoints are indexed by box, so a dropped box's are only removed by `read`.
class instance_follower {
 public:
  void clear() noexcept {
    masks.close();
    keypoints_.clear();
    joints_ = 0;
    lacks_pairs_ = false;
  }

  void open(const annotations& given, image_size size, const target_options& options) {
    if (!given.box_masks.empty()) masks.open(given.box_masks, size);
    keypoints_ = given.box_keypoints;
    joints_ = given.boxes.empty() ? 0 : keypoints_.size() / given.boxes.size();
    pairs_ = options.flip_pairs;
    check_counts(given.boxes.size());
    if (pairs_ && joints_ != 0) check_flip_pairs(*pairs_, joints_);
  }

  /// `move` changes one `keypoint` by `mapping`.
  template <class Move>
  void move_keypoints(const affine_map& mapping, const Move& move) noexcept {
    move_each(keypoints_, move);
    if (joints_ < 2 || !mirrors(mapping)) return;
    if (pairs_) swap_joints(keypoints_, joints_, *pairs_);
    lacks_pairs_ = lacks_pairs_ || !pairs_;
  }

  /// Appends the instances of `other`, whose image lies at `place`; `move` shifts one `keypoint`
  /// there. `boxes` counts the boxes of both images.
  template <class Move>
  void paste(const instance_follower& other, const rectangle& place, image_size size,
             std::size_t boxes, const Move& move) {
    if (other.masks.is_open()) masks.paste(other.masks, place, size);
    keypoints_.insert(keypoints_.end(), other.keypoints_.begin(), other.keypoints_.end());
    move_each(std::span{keypoints_}.last(other.keypoints_.size()), move);
    if (joints_ == 0) {
      joints_ = other.joints_;
      pairs_ = other.pairs_;
    }
    lacks_pairs_ = lacks_pairs_ || other.lacks_pairs_;
    check_counts(boxes);
  }

  template <class Test>
  void read(const Test& is_kept, annotations& into) const {
    if (lacks_pairs_) refuse_flip_of_joints();
    masks.read(is_kept, into.box_masks);
    into.box_keypoints.clear();
    for (std::size_t at = 0; at < keypoints_.size(); ++at) {
      if (is_kept(at / joints_)) into.box_keypoints.push_back(keypoints_[at]);
    }
  }

  instance_plan masks;

 private:
  template <class Move>
  static void move_each(std::span<joint> all, const Move& move) noexcept {
    for (joint& each : all) {
      keypoint place{each.x, each.y, each.visibility > 0};
      move(place);
      each = {static_cast<float>(place.x), static_cast<float>(place.y),
              place.visible ? each.visibility : 0};
    }
  }

  void check_counts(std::size_t boxes) const {
    if (masks.is_open() && masks.count() != boxes) {
      fail(errc::mismatch, "there are ", boxes, " boxes but ", masks.count(), " instance masks");
    }
    if (keypoints_.size() != boxes * joints_) {
      fail(errc::mismatch, boxes, " boxes cannot share ", keypoints_.size(), " keypoints equally");
    }
  }

  std::vector<joint> keypoints_;
  std::size_t joints_ = 0;  // For each box.
  std::optional<joint_pairs> pairs_;
  bool lacks_pairs_ = false;  // A flip had no pairs. Flips cannot throw, so `read` does.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TARGETS_INSTANCE_FOLLOWER_HPP
