// Padding that repeats or mirrors an image or a mask.
#ifndef MILLRACE_IMAGE_DETAIL_PADDING_HPP
#define MILLRACE_IMAGE_DETAIL_PADDING_HPP

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/limits.hpp"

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

/// Fills the margins of a contiguous image, whose middle of `inner` is written already.
template <class Value>
void fill_margins(Value* values, image_size inner, std::size_t channels, const margins& added,
                  padding_mode mode) noexcept {
  const std::size_t pitch = padded_size(inner, added).width * channels;
  Value* const top = values + added.top * pitch;
  Value* const bottom = top + (inner.height - 1) * pitch;
  Value* const left = top + added.left * channels;
  Value* const right = left + (inner.width - 1) * channels;
  const auto copy_column = [&](const Value* from, Value* to) {
    for (std::size_t y = 0; y < inner.height; ++y, from += pitch, to += pitch) {
      if (channels == 1) {
        *to = *from;
      } else {
        std::memcpy(to, from, 3 * sizeof(Value));
      }
    }
  };
  for (std::size_t x = 1; x <= std::max(added.left, added.right); ++x) {
    const std::size_t inside = padding_source(x, inner.width, mode) * channels;
    if (x <= added.left) copy_column(left + inside, left - x * channels);
    if (x <= added.right) copy_column(right - inside, right + x * channels);
  }
  for (std::size_t y = 1; y <= std::max(added.top, added.bottom); ++y) {
    const std::size_t inside = padding_source(y, inner.height, mode) * pitch;
    if (y <= added.top) std::copy_n(top + inside, pitch, top - y * pitch);
    if (y <= added.bottom) std::copy_n(bottom - inside, pitch, bottom + y * pitch);
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_PADDING_HPP
