// Reads an array of any layout and orientation as a raster.
#ifndef MILLRACE_IMAGE_DETAIL_RASTER_STRIDED_HPP
#define MILLRACE_IMAGE_DETAIL_RASTER_STRIDED_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "millrace/image/detail/limits.hpp"
#include "millrace/image/detail/orientation.hpp"
#include "millrace/image/detail/raster/elements.hpp"
#include "millrace/image/detail/raster/scale.hpp"
#include "millrace/image/raster.hpp"

namespace millrace::inline v1::detail {

/// The pixel limit does not bound the channels, so this also allows four values for each pixel.
inline void check_raster_size(image_size size, std::size_t channels, std::size_t max_pixels) {
  if (size.empty() || channels == 0) fail(errc::corrupt, "it has no values");
  check_pixels(size, max_pixels);
  if (checked_product({size.area(), channels}, "the raster") / 4 <= max_pixels) return;
  fail(errc::limit_exceeded, "it has ", channels, " channels of ", size,
       ", which is over the limit of 4 values for each of ", max_pixels, " pixels (`max_pixels`)");
}

struct strided_array {
  struct axis {
    std::size_t extent = 1;
    std::ptrdiff_t step = 0;  ///< In bytes.
  };

  const std::byte* data;
  element_type element;
  axis channels;
  axis y;
  axis x;

  static strided_array of(const raster_view& planes) noexcept {
    return {planes.data,
            planes.element,
            {planes.channels, static_cast<std::ptrdiff_t>(planes.plane_step)},
            {planes.size.height, planes.row_step},
            {planes.size.width, static_cast<std::ptrdiff_t>(size_of(planes.element))}};
  }

  static strided_array interleaved(const void* values, element_type type, image_size size,
                                   std::size_t count) noexcept {
    const auto step = [&](std::size_t values_apart) {
      return static_cast<std::ptrdiff_t>(values_apart * size_of(type));
    };
    return {static_cast<const std::byte*>(values),
            type,
            {count, step(1)},
            {size.height, step(size.width * count)},
            {size.width, step(count)}};
  }

  [[nodiscard]] strided_array turned(turn way) const noexcept {
    strided_array upright = *this;
    if (way.transposed) std::swap(upright.x, upright.y);
    const auto mirror = [&](axis& along) {
      upright.data += static_cast<std::ptrdiff_t>(along.extent - 1) * along.step;
      along.step = -along.step;
    };
    if (way.mirrored_x) mirror(upright.x);
    if (way.mirrored_y) mirror(upright.y);
    return upright;
  }

  /// `into` must not hold the array.
  raster_view copy_to(raster& into) const {
    into.reset(raster_element(element), {x.extent, y.extent}, channels.extent);
    for (std::size_t row = 0; row < y.extent; ++row) {
      const std::byte* from = data + static_cast<std::ptrdiff_t>(row) * y.step;
      for (std::size_t channel = 0; channel < channels.extent; ++channel) {
        take_values(element, from + static_cast<std::ptrdiff_t>(channel) * channels.step, x.step,
                    x.extent, into.row(channel, row));
      }
    }
    return into.view();
  }

  /// The array itself if it is planar already, and otherwise a copy in `scratch`.
  raster_view as_raster(raster& scratch) const {
    const std::size_t bytes = size_of(element);
    if (element != raster_element(element) || x.step != static_cast<std::ptrdiff_t>(bytes) ||
        reinterpret_cast<std::uintptr_t>(data) % bytes != 0) {
      return copy_to(scratch);
    }
    return {data,
            element,
            {x.extent, y.extent},
            channels.extent,
            y.step,
            static_cast<std::size_t>(channels.step)};
  }
};

/// The layout of an array with three axes. `image` is the size of its image, or empty.
inline layout infer_layout(std::span<const std::size_t> shape, image_size image) {
  constexpr std::size_t few_channels = 32;  // More could as well be a side of a small tile.
  const image_size if_chw{shape[2], shape[1]};
  const image_size if_hwc{shape[1], shape[0]};
  if (!image.empty() && are_proportional(if_chw, image) != are_proportional(if_hwc, image))
    return are_proportional(if_chw, image) ? layout::chw : layout::hwc;
  if ((shape[1] == shape[2]) != (shape[1] == shape[0]) && shape[1] > 4)
    return shape[1] == shape[2] ? layout::chw : layout::hwc;
  const auto [shorter, longer] = std::minmax({shape[0], shape[2]});
  if (shorter <= few_channels && 2 * shorter <= std::min(shape[1], longer))
    return shape[0] == shorter ? layout::chw : layout::hwc;
  fail(errc::mismatch, "its shape (", shape[0], ", ", shape[1], ", ", shape[2], ") does not show ",
       "which axis has the channels; give the raster the layout chw or hwc");
}

/// Says which of an array's axes are its channels, its rows and its columns.
inline strided_array arrange_array(std::span<const std::byte> bytes, element_type element,
                                   std::span<const std::size_t> shape, bool column_major,
                                   const raster_decoding& options) {
  if (shape.size() != 2 && shape.size() != 3)
    fail(errc::mismatch, "it has ", shape.size(), " axes, and a raster has 2 or 3");
  std::array<strided_array::axis, 3> axes;
  std::size_t step = size_of(element);
  for (std::size_t done = 0; done < shape.size(); ++done) {
    const std::size_t at = column_major ? done : shape.size() - 1 - done;
    axes[at] = {shape[at], static_cast<std::ptrdiff_t>(step)};
    step = checked_product({step, shape[at]}, "the raster");
  }
  if (step != bytes.size())
    fail(errc::corrupt, "its shape needs ", step, " bytes, but it has ", bytes.size());
  if (step == 0) fail(errc::corrupt, "it has no values");
  if (shape.size() == 2 ||
      (options.layout ? *options.layout : infer_layout(shape, options.image)) == layout::hwc) {
    axes = {axes[2], axes[0], axes[1]};
  }
  check_raster_size({axes[2].extent, axes[1].extent}, axes[0].extent, options.decoding.max_pixels);
  return {bytes.data(), element, axes[0], axes[1], axes[2]};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RASTER_STRIDED_HPP
