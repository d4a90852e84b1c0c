// Padding that repeats or mirrors an image or a mask.
#ifndef MILLRACE_IMAGE_DETAIL_PADDING_HPP
#define MILLRACE_IMAGE_DETAIL_PADDING_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/simd.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/limits.hpp"
#include "millrace/image/detail/raster/rows.hpp"
#include "millrace/image/detail/sink.hpp"

#define MILLRACE_KERNELS "millrace/image/detail/padding_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

inline void check_margins(const margins& added) {
  check_side(std::max({added.left, added.top, added.right, added.bottom}));
}

inline image_size padded_size(image_size inner, const margins& added) noexcept {
  return {added.left + inner.width + added.right, added.top + inner.height + added.bottom};
}

/// How far inside an edge the pixel lies that padding shows at `distance`, from 1, outside it.
/// Padding that is wider than the image's `extent` goes on mirroring, as in NumPy.
inline std::size_t padding_source(std::size_t distance, std::size_t extent,
                                  padding_mode mode) noexcept {
  if (mode == padding_mode::edge || extent == 1) return 0;
  const std::size_t repeated = mode == padding_mode::symmetric ? 1 : 0;
  const std::size_t period = 2 * (extent - 1 + repeated);
  const std::size_t place = (distance - repeated) % period;
  return place < extent ? place : period - repeated - place;
}

inline void mirror_pixels(const std::uint8_t* in, std::size_t count, std::size_t channels,
                          std::uint8_t* out) {
  pixel_sink{out, nullptr, {count, 1}, channels, layout::hwc}.write(
      {in, {count, 1}, plain_order(channels)}, true);
}

inline void mirror_pixels(const std::uint16_t* in, std::size_t count, std::size_t /*one*/,
                          std::uint16_t* out) {
  const std::size_t done =
      dispatch_narrow([&](auto target) { return reverse_indices(target, in, count, out); });
  std::reverse_copy(in, in + count - done, out + done);
}

inline void mirror_pixels(const float* in, std::size_t count, std::size_t /*one*/, float* out) {
  copy_raster_row({.data = reinterpret_cast<const std::byte*>(in),
                   .element = element_type::float32,
                   .size = {count, 1},
                   .mirrored = true},
                  0, 0, reinterpret_cast<std::byte*>(out));
}

/// Fills the margins to the left and right of the `width` pixels at `row`.
template <class Value>
void fill_row_margins(Value* row, std::size_t width, std::size_t channels, const margins& added,
                      padding_mode mode) {
  Value* const row_end = row + width * channels;
  if (mode == padding_mode::edge || width == 1) {
    if (added.left != 0) repeat_pixel(row, channels, added.left, row - added.left * channels);
    if (added.right != 0) repeat_pixel(row_end - channels, channels, added.right, row_end);
    return;
  }
  // Each pass mirrors the row, or the previous pass, about its outer end.
  const std::size_t skipped = mode == padding_mode::reflect ? 1 : 0;
  const std::size_t pass = width - skipped;
  for (std::size_t done = 0; done < added.left; done += pass) {
    const std::size_t count = std::min(pass, added.left - done);
    Value* const start = row - done * channels;
    mirror_pixels(start + skipped * channels, count, channels, start - count * channels);
  }
  for (std::size_t done = 0; done < added.right; done += pass) {
    const std::size_t count = std::min(pass, added.right - done);
    Value* const end = row_end + done * channels;
    mirror_pixels(end - (skipped + count) * channels, count, channels, end);
  }
}

/// Fills the margins of a contiguous image, whose middle of `inner` is written already.
template <class Value>
void fill_margins(Value* values, image_size inner, std::size_t channels, const margins& added,
                  padding_mode mode) {
  const std::size_t pitch = padded_size(inner, added).width * channels;
  Value* const top = values + added.top * pitch;
  Value* const bottom = top + (inner.height - 1) * pitch;
  for (Value* row = top; row <= bottom; row += pitch) {
    fill_row_margins(row + added.left * channels, inner.width, channels, added, mode);
  }
  for (std::size_t y = 1; y <= std::max(added.top, added.bottom); ++y) {
    const std::size_t inside = padding_source(y, inner.height, mode) * pitch;
    if (y <= added.top) std::copy_n(top + inside, pitch, top - y * pitch);
    if (y <= added.bottom) std::copy_n(bottom - inside, pitch, bottom + y * pitch);
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_PADDING_HPP
