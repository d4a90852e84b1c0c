// Making the keypoints of objects, and swapping left and right ones after a flip.
#ifndef MILLRACE_IMAGE_DETAIL_TARGETS_JOINTS_HPP
#define MILLRACE_IMAGE_DETAIL_TARGETS_JOINTS_HPP

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>

#include "millrace/core/error.hpp"
#include "millrace/image/annotations.hpp"

namespace millrace::inline v1::detail {

/// From a file's numbers, which are clamped because converting one past float's range is undefined.
inline joint joint_of(double x, double y, double visibility) noexcept {
  const auto narrowed = [](double number) {
    return static_cast<float>(std::clamp(number, -1e30, 1e30));
  };
  return {narrowed(x), narrowed(y), narrowed(visibility)};
}

inline void check_flip_pairs(const joint_pairs& pairs, std::size_t joints) {
  for (const auto& [left, right] : pairs) {
    if (std::max(left, right) >= joints) {
      fail(errc::invalid_argument, "`flip_pairs` names keypoint ", std::max(left, right),
           ", but an object has ", joints, ", counted from 0");
    }
    std::ptrdiff_t uses = 0;
    for (const auto& other : pairs) {
      for (const std::size_t each : other) uses += (each == left ? 1 : 0) + (each == right ? 1 : 0);
    }
    if (uses != 2) {
      fail(errc::invalid_argument, "`flip_pairs` names keypoint ", left, " or ", right, " twice");
    }
  }
}

inline bool mirrors(const affine_map& mapping) noexcept {
  return mapping.xx * mapping.yy < mapping.xy * mapping.yx;
}

/// `all` has `joints` keypoints for each object.
inline void swap_joints(std::span<joint> all, std::size_t joints,
                        const joint_pairs& pairs) noexcept {
  for (std::size_t first = 0; first < all.size(); first += joints) {
    for (const auto& [left, right] : pairs) std::swap(all[first + left], all[first + right]);
  }
}

[[noreturn]] inline void refuse_flip_of_joints() {
  fail(errc::invalid_argument, "a flip must swap left and right keypoints, and the dataset does ",
       "not say which they are; give them as `flip_pairs`, or `flip_pairs=none` if none swap");
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TARGETS_JOINTS_HPP
