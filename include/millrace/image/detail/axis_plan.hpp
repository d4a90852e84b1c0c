// Folds any run of crops, one resize, padding and flips into a single description of one axis.
#ifndef MILLRACE_IMAGE_DETAIL_AXIS_PLAN_HPP
#define MILLRACE_IMAGE_DETAIL_AXIS_PLAN_HPP

#include <algorithm>
#include <cstddef>
#include <utility>

#include "millrace/image/filter.hpp"

namespace millrace::inline v1::detail {

/// How far a filter reaches to each side, in source pixels, when `scale` of them make one.
inline double filter_reach(filter kind, double scale) noexcept {
  if (kind == filter::nearest) return 0.5;
  return (kind == filter::bicubic ? 2 : 1) * std::max(scale, 1.0);
}

/// One axis of a resize: a span of the source becomes `resized` pixels, and some are wanted.
struct resample_axis {
  double begin = 0;  ///< Fractional after a scaled decode. Only wanted pixels' taps need exist.
  double length = 0;
  std::size_t resized = 0;
  std::size_t first = 0;
  std::size_t count = 0;
  bool flipped = false;

  [[nodiscard]] double scale() const noexcept { return length / static_cast<double>(resized); }
};

/// Take a span of the source, resize it, keep some of that, flip it, and pad it.
struct axis_plan {
  std::size_t begin = 0;  ///< The span of the source that the filter may see.
  std::size_t length = 0;
  std::size_t resized = 0;
  std::size_t first = 0;  ///< The resized pixels that are kept.
  std::size_t count = 0;
  bool flipped = false;
  std::size_t before = 0;  ///< Padding.
  std::size_t after = 0;

  static axis_plan whole(std::size_t extent) noexcept {
    return {.length = extent, .resized = extent, .count = extent};
  }

  [[nodiscard]] std::size_t size() const noexcept { return before + count + after; }
  [[nodiscard]] bool resizes() const noexcept { return resized != length; }
  [[nodiscard]] bool pads() const noexcept { return before + after != 0; }

  void crop(std::size_t offset, std::size_t extent) noexcept {
    const std::size_t low = std::clamp(offset, before, before + count) - before;
    const std::size_t high = std::clamp(offset + extent, before, before + count) - before;
    first += flipped ? count - high : low;
    count = high - low;
    before = std::min(extent, before - std::min(before, offset));
    after = extent - before - count;
  }

  /// Only while it neither resizes nor pads.
  void resize(std::size_t extent) noexcept {
    *this = {begin + first, count, extent, 0, extent, flipped};
  }

  void flip() noexcept {
    flipped = !flipped;
    std::swap(before, after);
  }

  /// The start and the length of the source that the kept pixels are made of.
  [[nodiscard]] std::pair<std::size_t, std::size_t> needed(filter kind) const noexcept {
    if (!resizes()) return {begin + first, count};
    const double scale = static_cast<double>(length) / static_cast<double>(resized);
    const auto reach = static_cast<std::size_t>(filter_reach(kind, scale)) + 2;
    const auto low = static_cast<std::size_t>(static_cast<double>(first) * scale);
    const auto high = static_cast<std::size_t>(static_cast<double>(first + count) * scale);
    const std::size_t start = low - std::min(low, reach);
    return {begin + start, std::min(high + reach, length) - start};
  }

  /// The resize as seen from pixels that each stand for `shrink`, the first of them at `origin`.
  [[nodiscard]] resample_axis seen_from(double origin, std::size_t shrink) const noexcept {
    const auto unit = static_cast<double>(shrink);
    return {(static_cast<double>(begin) - origin) / unit,
            static_cast<double>(length) / unit,
            resized,
            first,
            count,
            flipped};
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_AXIS_PLAN_HPP
