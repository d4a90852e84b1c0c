// Resamples a mask by nearest neighbour, with the geometry that `prepare` gave its image.
#ifndef MILLRACE_DATASET_DETAIL_PREPARE_PLACED_MASK_HPP
#define MILLRACE_DATASET_DETAIL_PREPARE_PLACED_MASK_HPP

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/dataset/detail/prepare/image_result.hpp"
#include "millrace/image/detail/unfused.hpp"

namespace millrace::inline v1::detail {

inline constexpr std::size_t no_pixel = SIZE_MAX;

/// The source index of each of `count` output pixels, as Pillow's NEAREST chooses it, when `extent`
/// source pixels are resized to span `start` to `end`. Nothing unless both ends are integers.
inline std::optional<std::vector<std::size_t>> nearest_pixels(std::size_t extent, double start,
                                                              double end, std::size_t count) {
  const auto is_whole = [](double edge) {
    return std::abs(edge) < 1e8 && std::abs(edge - std::round(edge)) < 1e-6;
  };
  if (!is_whole(start) || !is_whole(end)) return std::nullopt;
  const std::int64_t first = std::llround(start);
  const std::int64_t length = std::abs(std::llround(end) - first);
  std::vector<std::size_t> sources(count, no_pixel);
  if (length == 0) return sources;
  const double scale = static_cast<double>(extent) / static_cast<double>(length);
  double position = unfused(scale / 2);
  for (std::int64_t step = 0; step < length; ++step, position += scale) {
    const auto at = static_cast<std::size_t>(end < start ? first - 1 - step : first + step);
    if (at < count && position < static_cast<double>(extent)) {
      sources[at] = static_cast<std::size_t>(position);
    }
  }
  return sources;
}

/// Replaces `mask`, which has the original image's size, with one that is aligned with `picture`.
/// Returns whether any pixel is padding, which gets the index `fill`.
inline bool place_mask(index_mask& mask, const image_result& picture, std::uint16_t fill) {
  const image_placement placed = picture.frame().placed;
  const image_size size = picture.frame().size;
  const std::span<const shown_span> shown = picture.shown();
  const index_mask from = std::move(mask);
  mask = {size, std::vector<std::uint16_t>(size.area(), fill), from.bits};
  const point corner = placed.top_left;
  const point across{placed.top_right.x - corner.x, placed.top_right.y - corner.y};
  const point down{placed.bottom_left.x - corner.x, placed.bottom_left.y - corner.y};
  const auto columns = nearest_pixels(from.size.width, corner.x, placed.top_right.x, size.width);
  const auto rows = nearest_pixels(from.size.height, corner.y, placed.bottom_left.y, size.height);
  const bool is_axis_aligned = across.y == 0 && down.x == 0 && columns && rows;
  const auto cross = [](point a, point b) { return unfused(a.x * b.y) - unfused(a.y * b.x); };
  const auto pixel = [area = cross(across, down)](double part, std::size_t extent) {
    const double position = part * static_cast<double>(extent) / area;
    const bool inside = position >= 0 && position < static_cast<double>(extent);
    return inside ? static_cast<std::size_t>(position) : no_pixel;
  };
  std::size_t covered = 0;
  for (std::size_t y = 0; y < size.height; ++y) {
    const std::size_t end = shown.empty() ? size.width : shown[y].end;
    for (std::size_t x = shown.empty() ? 0 : shown[y].begin; x < end; ++x) {
      const point centre{static_cast<double>(x) + 0.5 - corner.x,
                         static_cast<double>(y) + 0.5 - corner.y};
      const auto column =
          is_axis_aligned ? (*columns)[x] : pixel(cross(centre, down), from.size.width);
      const auto row =
          is_axis_aligned ? (*rows)[y] : pixel(cross(across, centre), from.size.height);
      if (column == no_pixel || row == no_pixel) continue;
      mask.values[y * size.width + x] = from.values[row * from.size.width + column];
      ++covered;
    }
  }
  const bool is_padded = covered != size.area();
  if (is_padded && fill > 255) mask.bits = 16;
  return is_padded;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_PREPARE_PLACED_MASK_HPP
