// Mixup and CutMix on the images of a finished batch.
#ifndef MILLRACE_LOAD_DETAIL_BATCH_MIXING_HPP
#define MILLRACE_LOAD_DETAIL_BATCH_MIXING_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "millrace/load/detail/batch/blend.hpp"
#include "millrace/load/detail/batch/view_storage.hpp"
#include "millrace/load/mixup.hpp"

namespace millrace::inline v1::detail {

/// CutMix's block: it covers `1 - kept` of `size` about a random pixel, less what is over the edge.
inline rectangle draw_cut(double kept, image_size size, random_stream& random) noexcept {
  const auto span = [&](std::size_t extent) {
    const std::size_t middle = random.below(extent);
    const auto half =
        static_cast<std::size_t>(std::sqrt(1 - kept) / 2 * static_cast<double>(extent));
    const std::size_t first = middle - std::min(middle, half);
    return std::pair{first, std::min(middle + half, extent) - first};
  };
  const auto [left, width] = span(size.width);
  const auto [top, height] = span(size.height);
  return {left, top, width, height};
}

/// Gives each of `count` images the `block` of the one before it, and the first that of the last.
/// An image is `planes` of `size` pixels, each of `pixel_bytes`.
inline void roll_block(std::byte* images, std::size_t count, std::size_t planes, image_size size,
                       std::size_t pixel_bytes, const rectangle& block) {
  const std::size_t image_bytes = planes * size.area() * pixel_bytes;
  const std::size_t bytes = block.width * pixel_bytes;
  if (bytes == 0) return;
  thread_scratch<rectangle> memory;
  std::byte* const of_last = memory.reserve(size.width * pixel_bytes);
  for (std::size_t plane = 0; plane < planes; ++plane) {
    for (std::size_t y = block.top; y < block.bottom(); ++y) {
      std::byte* const first =
          images + (plane * size.area() + y * size.width + block.left) * pixel_bytes;
      std::byte* row = first + (count - 1) * image_bytes;
      std::copy_n(row, bytes, of_last);
      for (; row != first; row -= image_bytes) std::copy_n(row - image_bytes, bytes, row);
      std::copy_n(of_last, bytes, first);
    }
  }
}

/// Mixes the first `count` images of `view`, and returns the weight of each one's own label.
template <class... OnUse>
float mix_images(const mixup_or_cutmix& step, const view_storage& view, std::size_t count,
                 layout order, random_stream random) {
  const double odds = step.cutmix_probability();
  const bool cuts = odds == 1 || (odds > 0 && random.chance(odds));
  const double alpha = cuts ? step.cut().alpha() : step.blend().alpha();
  const auto weight =
      static_cast<std::uint32_t>(std::lround(symmetric_beta(alpha, random) * mix_steps));
  const auto [size, channels, value_bytes] = view.format();
  std::byte* const images = view.image(0);
  if (cuts) {
    const rectangle block = draw_cut(static_cast<double>(weight) / mix_steps, size, random);
    const std::size_t planes = order == layout::chw ? channels : 1;
    roll_block(images, count, planes, size, channels / planes * value_bytes, block);
    if (auto* const masks = reinterpret_cast<std::byte*>(view.masks())) {
      roll_block(masks, count, 1, size, sizeof(std::int32_t), block);
    }
    return static_cast<float>(1 - static_cast<double>(block.size().area()) /
                                      static_cast<double>(size.area()));
  }
  const std::size_t values = view.format().image_values();
  if (count > 1 && value_bytes == 1) {
    blend_with_previous(reinterpret_cast<std::uint8_t*>(images), count, values, weight);
  } else if (count > 1) {
    blend_with_previous(reinterpret_cast<float*>(images), count, values, weight);
  }
  return static_cast<float>(weight) / mix_steps;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_MIXING_HPP
