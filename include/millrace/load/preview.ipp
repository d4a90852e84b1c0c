// The definitions behind preview.hpp.
#ifndef MILLRACE_LOAD_PREVIEW_IPP
#define MILLRACE_LOAD_PREVIEW_IPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/load/detail/batch/storage.hpp"
#include "millrace/load/detail/preview_tile.hpp"
#include "millrace/load/preview.hpp"

namespace millrace::inline v1::detail {

MILLRACE_INLINE image draw_preview(batch_storage& shown, const normalize& undone) {
  const std::size_t rasters = shown.format->rasters.further.size();  // Each is beside its image.
  const std::vector<view_contents> views = shown.all_views();
  const std::size_t samples = views.front().geometry.size();
  if (samples == 0) {
    fail(errc::invalid_argument, "there is nothing to preview: the records have no image");
  }
  constexpr std::size_t gap = 2;
  std::vector<std::size_t> widths(views.size());  // Of each view's column.
  image_size cell;                                // All views of one sample.
  bool grey = true;
  for (std::size_t number = 0; number < views.size(); ++number) {
    const view_contents& view = views[number];
    for (const sample_contents& each : view.samples) {
      widths[number] = std::max(widths[number], each.size.width + gap);
      cell.height = std::max(cell.height, each.size.height + gap);
    }
    cell.width += (1 + rasters) * widths[number];
    grey = grey && rasters == 0 && view.channels == 1 && view.samples.front().mask == nullptr &&
           view.box_count + view.point_count == 0;
  }
  const auto columns =
      views.size() > 1
          ? 1
          : static_cast<std::size_t>(std::ceil(std::sqrt(ceil_div(samples, 1 + rasters))));
  image sheet{{gap + columns * cell.width, gap + ceil_div(samples, columns) * cell.height},
              plain_order(grey ? 1 : 3)};
  std::fill(sheet.values().begin(), sheet.values().end(), std::uint8_t{255});
  for (std::size_t sample = 0; sample < samples; ++sample) {
    std::size_t left = gap + sample % columns * cell.width;
    for (std::size_t number = 0; number < views.size(); ++number) {
      const view_contents& view = views[number];
      const auto next_tile = [&] {
        const image_size size = view.samples[sample].size;
        const std::size_t start = std::exchange(left, left + widths[number]);
        return sheet.view().part(
            {start, gap + sample / columns * cell.height, size.width, size.height});
      };
      const mutable_image_view pixels = next_tile();
      const preview_tile tile{view, sample, pixels};
      if (shown.format->rasters.image) {
        draw_raster(view, sample, pixels);
      } else {
        tile.draw_image(undone);
      }
      tile.draw_mask();
      tile.draw_box_masks();
      tile.draw_boxes();
      tile.draw_box_keypoints();
      tile.draw_points();
      for (std::size_t at = 0; at < rasters; ++at)
        draw_raster(shown.rasters[number].contents(at, samples), sample, next_tile());
    }
  }
  return sheet;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_PREVIEW_IPP
