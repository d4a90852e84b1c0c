// Draws one raster of a preview.
#ifndef MILLRACE_LOAD_DETAIL_PREVIEW_RASTER_HPP
#define MILLRACE_LOAD_DETAIL_PREVIEW_RASTER_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "millrace/image/detail/raster/elements.hpp"
#include "millrace/image/image.hpp"
#include "millrace/load/detail/batch/loaded.hpp"

namespace millrace::inline v1::detail {

inline float value_in(const view_contents& view, std::size_t sample, std::size_t pixel,
                      std::size_t channel) {
  const sample_contents& one = view.samples[sample];
  return real_at(one.image, view.element,
                 view.layout == layout::chw ? channel * one.size.area() + pixel
                                            : pixel * view.channels + channel);
}

/// Stretches the raster over `tile`. Its first three channels, or else its first, each run from
/// black at their 1st percentile to white at their 99th. A value that is not finite is black.
inline void draw_raster(const view_contents& view, std::size_t sample,
                        const mutable_image_view& tile) {
  const image_size size = view.samples[sample].size;
  std::vector<float> shown(tile.size().area());
  for (std::size_t channel = 0; channel < tile.channels(); ++channel) {
    for (std::size_t at = 0; at < shown.size(); ++at) {
      const std::size_t x = (2 * (at % tile.width()) + 1) * size.width / (2 * tile.width());
      const std::size_t y = (2 * (at / tile.width()) + 1) * size.height / (2 * tile.height());
      shown[at] = value_in(view, sample, y * size.width + x, view.channels < 3 ? 0 : channel);
    }
    std::vector<float> sorted = shown;
    std::erase_if(sorted, [](float value) { return !std::isfinite(value); });
    if (sorted.empty()) sorted.push_back(0);
    std::sort(sorted.begin(), sorted.end());
    std::size_t outliers = sorted.size() / 100;
    if (sorted[outliers] == sorted[sorted.size() - 1 - outliers]) outliers = 0;  // It is sparse.
    const double low = sorted[outliers];
    const double range = sorted[sorted.size() - 1 - outliers] - low;
    for (std::size_t at = 0; at < shown.size(); ++at) {
      const double share = std::isfinite(shown[at]) && range > 0 ? (shown[at] - low) / range : 0;
      tile.at(at % tile.width(), at / tile.width())[channel] =
          static_cast<std::uint8_t>(std::lround(255 * std::clamp(share, 0.0, 1.0)));
    }
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_PREVIEW_RASTER_HPP
