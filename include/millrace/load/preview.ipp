// The definitions behind preview.hpp.
#ifndef MILLRACE_LOAD_PREVIEW_IPP
#define MILLRACE_LOAD_PREVIEW_IPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/load/detail/batch/storage.hpp"
#include "millrace/load/detail/preview_tile.hpp"
#include "millrace/load/preview.hpp"

namespace millrace::inline v1::detail {

MILLRACE_INLINE image draw_preview(batch_storage& shown, const normalize& undone) {
  const layout order = shown.format->layout;
  const bool floats = shown.views.front().format().value_bytes != 1;
  const std::vector<view_contents> views = shown.all_views();
  const std::size_t samples = views.front().geometry.size();
  if (samples == 0) {
    fail(errc::invalid_argument, "there is nothing to preview: the records have no image");
  }
  constexpr std::size_t gap = 2;
  image_size cell;  // All views of one sample.
  bool grey = true;
  for (const view_contents& view : views) {
    const image_size size = view.geometry.front().output;
    cell = {cell.width + size.width + gap, std::max(cell.height, size.height + gap)};
    grey = grey && view.image_shape[order == layout::chw ? 1 : 3] == 1 && view.masks == nullptr &&
           view.box_count + view.point_count == 0;
  }
  const auto columns =
      views.size() > 1 ? 1 : static_cast<std::size_t>(std::ceil(std::sqrt(samples)));
  image sheet{{gap + columns * cell.width, gap + ceil_div(samples, columns) * cell.height},
              plain_order(grey ? 1 : 3)};
  std::fill(sheet.values().begin(), sheet.values().end(), std::uint8_t{255});
  for (std::size_t sample = 0; sample < samples; ++sample) {
    std::size_t left = gap + sample % columns * cell.width;
    for (const view_contents& view : views) {
      const auto [width, height] = view.geometry.front().output;
      const preview_tile tile{
          view, sample,
          sheet.view().part({left, gap + sample / columns * cell.height, width, height})};
      tile.draw_image(floats, order, undone);
      tile.draw_mask();
      tile.draw_boxes();
      tile.draw_points();
      left += width + gap;
    }
  }
  return sheet;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_PREVIEW_IPP
