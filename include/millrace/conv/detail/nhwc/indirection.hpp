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

  /// Splits `outputs`, which count through the batch, into runs within one row. Calls
  /// `visit(index among outputs, corner of the first window, count)` for each run.
  template <class Visit>
  [[gnu::always_inline]] void for_each_run(index_range outputs, const Visit& visit) const {
    const image_batch& out = sizes.out;
    std::size_t line = outputs.first / out.width;
    for (std::size_t done = 0, x = outputs.first % out.width; done < outputs.count; x = 0, ++line) {
      const std::size_t count = std::min(out.width - x, outputs.count - done);
      visit(done,
            pixel_place{line / out.height, line % out.height * sizes.y.stride, x * sizes.x.stride},
            count);
      done += count;
    }
  }

  /// Of `count` windows that start a stride apart, from the padded column `first`, those whose
  /// columns are inside the image. Each ends `reach` columns after its start.
  [[nodiscard]] index_range inside_image(std::size_t first, std::size_t count,
                                         std::size_t reach = 0) const noexcept {
    const window_axis& x = sizes.x;
    std::size_t low = 0;
    while (low < count && first + low * x.stride < x.before) ++low;
    while (count > low && first + (count - 1) * x.stride + reach >= x.before + sizes.in.width)
      --count;
    return {low, count - low};
  }

  /// Fills an indirection table: for each tap, a pointer for each of `outputs`.
  void fill_table(index_range outputs, const Element** table) const {
    if (sizes.y.is_pointwise() && sizes.x.is_pointwise())
      return fill_evenly(pixels + outputs.first * pitch, pitch, outputs.count, table);
    for_each_run(outputs, [&](std::size_t index, pixel_place corner, std::size_t count) {
      fill_run(corner, count, table + index, outputs.count);
    });
  }

 private:
  static void fill_evenly(const Element* first, std::size_t step, std::size_t count,
                          const Element** table) noexcept {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) table[i] = first + i * step;
  }

  /// For `count` outputs in one row, in a table of `all` for each tap.
  void fill_run(pixel_place corner, std::size_t count, const Element** table,
                std::size_t all) const {
    for (std::size_t kx = 0; kx < sizes.x.taps; ++kx) {
      const index_range inside = inside_image(corner.column + kx * sizes.x.dilation, count);
      const pixel_place first{corner.image, corner.row,
                              corner.column + inside.first * sizes.x.stride};
      for (std::size_t ky = 0; ky < sizes.y.taps; ++ky) {
        const Element** const entries = table + (ky * sizes.x.taps + kx) * all;
        const Element* const from = tap(first, ky, kx);
        std::fill(entries, entries + inside.first, padding);
        fill_evenly(from, from != padding ? sizes.x.stride * pitch : 0, inside.count,
                    entries + inside.first);
        std::fill(entries + inside.end(), entries + count, padding);
      }
    }
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_NHWC_INDIRECTION_HPP
