// The rules of COCO's polygons and run lengths.
#ifndef MILLRACE_IMAGE_DETAIL_TARGETS_COCO_MASKS_HPP
#define MILLRACE_IMAGE_DETAIL_TARGETS_COCO_MASKS_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/image/detail/unfused.hpp"
#include "millrace/image/instance_mask.hpp"

namespace millrace::inline v1::detail {

inline void check_polygons(const polygon_list& polygons) {
  constexpr double farthest = 1e8;  // Five times this fits the 32 bits of pycocotools.
  for (const std::vector<double>& polygon : polygons) {
    const auto is_near = [](double number) { return std::abs(number) <= farthest; };
    if (!std::all_of(polygon.begin(), polygon.end(), is_near)) {
      fail(errc::corrupt, "a polygon holds something that is no coordinate");
    }
    if (polygon.size() < 6 || polygon.size() % 2 != 0) {
      fail(errc::corrupt, "a polygon has ", polygon.size(), " numbers, and needs x and y of three ",
           "points or more");
    }
  }
}

inline void check_run_lengths(const run_lengths& runs) {
  const auto total = std::accumulate(runs.counts.begin(), runs.counts.end(), std::uint64_t{0});
  if (!runs.size.empty() && total == runs.size.area()) return;
  fail(errc::corrupt, "run lengths add up to ", total, " pixels, but their size is ", runs.size);
}

/// One side of a polygon as pycocotools traces it: a digital line on a grid five times finer than
/// the pixels, which takes one step at a time along its longer axis.
class traced_side {
 public:
  static constexpr std::int64_t fineness = 5;

  traced_side(point from, point to)
      : start_{on_grid(from.x), on_grid(from.y)}, end_{on_grid(to.x), on_grid(to.y)} {
    is_steep_ = std::abs(end_.y - start_.y) > std::abs(end_.x - start_.x);
    if (is_steep_ ? start_.y > end_.y : start_.x > end_.x) std::swap(start_, end_);
    const auto across = static_cast<double>(end_.x - start_.x);
    const auto down = static_cast<double>(end_.y - start_.y);
    if (across != 0) slope_ = is_steep_ ? across / down : down / across;
  }

  /// Appends, as `x * height + y`, where the side crosses the middle of each column.
  void add_crossings(image_size size, std::vector<std::uint32_t>& crossings) const {
    const auto width = static_cast<std::int64_t>(size.width);
    const auto height = static_cast<std::int64_t>(size.height);
    const std::int64_t last = first_pixel_from(std::max(start_.x, end_.x), width);
    for (std::int64_t x = first_pixel_from(std::min(start_.x, end_.x), width); x < last; ++x) {
      const std::int64_t y = first_pixel_from(height_at(fineness * x + fineness / 2), height);
      crossings.push_back(static_cast<std::uint32_t>(x * height + y));
    }
  }

 private:
  struct grid_point {
    std::int64_t x;
    std::int64_t y;
  };

  static std::int64_t rounded(double place) {
    return static_cast<std::int64_t>(std::trunc(place + 0.5));
  }
  static std::int64_t on_grid(double place) { return rounded(unfused(fineness * place)); }

  /// The first of `extent` pixels whose middle is not before a place on the grid.
  static std::int64_t first_pixel_from(std::int64_t place, std::int64_t extent) {
    return std::clamp<std::int64_t>((place + fineness / 2) / fineness, 0, extent);
  }

  /// The place along the shorter axis, which began at `origin`, after so many steps.
  [[nodiscard]] std::int64_t after(std::int64_t origin, std::int64_t steps) const {
    return rounded(static_cast<double>(origin) + unfused(slope_ * static_cast<double>(steps)));
  }

  /// The upper end of the step between the grid's columns `x` and `x + 1`.
  [[nodiscard]] std::int64_t height_at(std::int64_t x) const {
    if (!is_steep_)
      return std::min(after(start_.y, x - start_.x), after(start_.y, x + 1 - start_.x));
    std::int64_t before = 0;
    for (std::int64_t beyond = end_.y - start_.y; beyond - before > 1;) {
      const std::int64_t middle = std::midpoint(before, beyond);
      ((after(start_.x, middle) > x) == (start_.x > x) ? before : beyond) = middle;
    }
    return start_.y + before;
  }

  grid_point start_;
  grid_point end_;
  bool is_steep_ = false;
  double slope_ = 0;
};

/// The edges of the runs down the columns of the union of checked polygons.
inline std::vector<std::uint32_t> column_runs_of(const polygon_list& polygons, image_size size) {
  std::vector<std::array<std::uint32_t, 2>> runs;
  for (const std::vector<double>& polygon : polygons) {
    std::vector<std::uint32_t> crossings;
    for (std::size_t at = 0; at < polygon.size(); at += 2) {
      const std::size_t next = (at + 2) % polygon.size();
      traced_side{{polygon[at], polygon[at + 1]}, {polygon[next], polygon[next + 1]}}.add_crossings(
          size, crossings);
    }
    std::sort(crossings.begin(), crossings.end());
    for (std::size_t at = 0; at + 1 < crossings.size(); at += 2) {
      if (crossings[at] != crossings[at + 1]) runs.push_back({crossings[at], crossings[at + 1]});
    }
  }
  if (polygons.size() > 1) std::sort(runs.begin(), runs.end());
  std::vector<std::uint32_t> edges;
  for (const auto& [begin, end] : runs) {
    if (edges.empty() || begin > edges.back()) edges.insert(edges.end(), {begin, end});
    edges.back() = std::max(edges.back(), end);
  }
  return edges;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_TARGETS_COCO_MASKS_HPP
