// Finds the input pixels under each window of a channels-last convolution, of any precision.
#ifndef MILLRACE_CONV_DETAIL_NHWC_INDIRECTION_HPP
#define MILLRACE_CONV_DETAIL_NHWC_INDIRECTION_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/conv/detail/geometry.hpp"

namespace millrace::inline v1::detail {

/// A pixel's coordinates, counted from the top left corner of the padding.
struct pixel_place {
  std::size_t image;
  std::size_t row;
  std::size_t column;
};

template <class Element>
struct padded_input {
  const call_geometry& sizes;
  const Element* pixels;
  std::size_t pitch;       ///< The pixel stride, in elements.
  const Element* padding;  ///< Stands for any pixel outside the image.

  [[nodiscard]] const Element* at(pixel_place place) const noexcept {
    // Above the image, and left of it, these wrap round to large numbers.
    const std::size_t row = place.row - sizes.y.before;
    const std::size_t column = place.column - sizes.x.before;
    if (row >= sizes.in.height || column >= sizes.in.width) return padding;
    return pixels + ((place.image * sizes.in.height + row) * sizes.in.width + column) * pitch;
  }

  [[nodiscard]] const Element* tap(pixel_place corner, std::size_t ky,
                                   std::size_t kx) const noexcept {
    return at(
        {corner.image, corner.row + ky * sizes.y.dilation, corner.column + kx * sizes.x.dilation});
  }

  /// The first pixel of a window, or null if any of it is padding.
  [[nodiscard]] const Element* whole_window(pixel_place corner) const noexcept {
    const Element* const first = at(corner);
    return first != padding && tap(corner, sizes.y.taps - 1, sizes.x.taps - 1) != padding ? first
                                                                                          : nullptr;
  }

  /// The stride between a window's rows, in elements, with dilation.
  [[nodiscard]] std::size_t row_step() const noexcept {
    return sizes.y.dilation * sizes.in.width * pitch;
  }

  /// Calls `visit(index among outputs, corner of its window)`. `outputs` counts through the batch.
  template <class Visit>
  [[gnu::always_inline]] void for_each_window(index_range outputs, const Visit& visit) const {
    const image_batch& out = sizes.out;
    std::size_t image = outputs.first / out.plane();
    std::size_t y = outputs.first % out.plane() / out.width;
    std::size_t x = outputs.first % out.width;
    for (std::size_t index = 0; index < outputs.count; ++index) {
      visit(index, pixel_place{image, y * sizes.y.stride, x * sizes.x.stride});
      if (++x < out.width) continue;
      x = 0;
      if (++y < out.height) continue;
      y = 0;
      ++image;
    }
  }

  /// Fills an indirection table: for each tap, a pointer for each of `outputs`.
  void fill_table(index_range outputs, const Element** table) const {
    if (sizes.y.is_pointwise() && sizes.x.is_pointwise()) {
      for (std::size_t index = 0; index < outputs.count; ++index)
        table[index] = pixels + (outputs.first + index) * pitch;
      return;
    }
    const image_batch& out = sizes.out;
    std::size_t line = outputs.first / out.width;
    for (std::size_t done = 0, x = outputs.first % out.width; done < outputs.count; x = 0, ++line) {
      const std::size_t count = std::min(out.width - x, outputs.count - done);
      const pixel_place corner{line / out.height, line % out.height * sizes.y.stride,
                               x * sizes.x.stride};
      fill_run(corner, count, table + done, outputs.count);
      done += count;
    }
  }

 private:
  /// For `count` outputs in one row, in a table of `all` for each tap.
  void fill_run(pixel_place corner, std::size_t count, const Element** table,
                std::size_t all) const {
    // Copies stay in registers across the stores.
    const window_axis x = sizes.x;
    const std::size_t width = sizes.in.width;
    const std::size_t step = pitch;
    const Element* const outside = padding;
    for (std::size_t ky = 0; ky < sizes.y.taps; ++ky) {
      const Element* const row = at({corner.image, corner.row + ky * sizes.y.dilation, x.before});
      const std::size_t end = row != outside ? width : 0;
      for (std::size_t kx = 0; kx < x.taps; ++kx, table += all) {
        std::size_t column = corner.column + kx * x.dilation - x.before;
        for (std::size_t i = 0; i < count; ++i, column += x.stride)
          table[i] = column < end ? row + column * step : outside;
      }
    }
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_INDIRECTION_HPP
