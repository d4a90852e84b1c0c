// MixUp and CutMix on the images of a finished batch, as in torchvision.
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

/// CutMix's box: `1 - lambda` of the area, centred on a random pixel and clipped to the image.
inline rectangle draw_cutmix_box(double lambda, image_size size, random_stream& random) noexcept {
  const auto span = [&](std::size_t extent) {
    const std::size_t middle = random.below(extent);
    const auto half =
        static_cast<std::size_t>(std::sqrt(1 - lambda) / 2 * static_cast<double>(extent));
    const std::size_t first = middle - std::min(middle, half);
    return std::pair{first, std::min(middle + half, extent) - first};
  };
  const auto [left, width] = span(size.width);
  const auto [top, height] = span(size.height);
  return {left, top, width, height};
}

/// `images.roll(1, 0)` inside `box`: each image takes the previous image's pixels there, and the
/// first takes the last's. An image is `planes` planes of `size` pixels, each of `pixel_bytes`.
inline void roll_box(std::byte* images, std::size_t count, std::size_t planes, image_size size,
                     std::size_t pixel_bytes, const rectangle& box) {
  const std::size_t image_bytes = planes * size.area() * pixel_bytes;
  const std::size_t bytes = box.width * pixel_bytes;
  if (bytes == 0) return;
  thread_scratch<rectangle> memory;
  std::byte* const last_row = memory.reserve(size.width * pixel_bytes);
  for (std::size_t plane = 0; plane < planes; ++plane) {
    for (std::size_t y = box.top; y < box.bottom(); ++y) {
      std::byte* const first =
          images + (plane * size.area() + y * size.width + box.left) * pixel_bytes;
      std::byte* row = first + (count - 1) * image_bytes;
      std::copy_n(row, bytes, last_row);
      for (; row != first; row -= image_bytes) std::copy_n(row - image_bytes, bytes, row);
      std::copy_n(last_row, bytes, first);
    }
  }
}

/// Mixes the first `count` images of `view`, and returns the weight of each image's own label.
inline float mix_images(const mixup_or_cutmix& step, view_storage& stored, std::size_t count,
                        random_stream random) {
  const double probability = step.cutmix_probability();
  const bool is_cutmix = probability == 1 || (probability > 0 && random.chance(probability));
  const double alpha = is_cutmix ? step.cut().alpha() : step.blend().alpha();
  const auto weight =
      static_cast<std::uint32_t>(std::lround(symmetric_beta(alpha, random) * weight_one));
  const auto [size, channels, element] = stored.format();
  const view_contents view = stored.contents(count);
  std::byte* const images = view.images;
  if (is_cutmix) {
    const rectangle box = draw_cutmix_box(static_cast<double>(weight) / weight_one, size, random);
    const std::size_t planes = view.layout == layout::chw ? channels : 1;
    roll_box(images, count, planes, size, channels / planes * size_of(element), box);
    if (auto* const masks = reinterpret_cast<std::byte*>(view.masks)) {
      roll_box(masks, count, 1, size, sizeof(std::int32_t), box);
    }
    return static_cast<float>(1 - static_cast<double>(box.size().area()) /
                                      static_cast<double>(size.area()));
  }
  const std::size_t values = stored.format().image_values();
  if (count > 1) blend_with_previous(images, element, count, values, weight);
  return static_cast<float>(weight) / weight_one;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_BATCH_MIXING_HPP
