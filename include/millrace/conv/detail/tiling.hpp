// How the output pixels of a call are cut into tiles, each a few vectors wide.
#ifndef MILLRACE_CONV_DETAIL_TILING_HPP
#define MILLRACE_CONV_DETAIL_TILING_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/conv/detail/geometry.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// Part `index` of `total` things cut into `parts` whose sizes differ by at most one.
inline index_range even_part(std::size_t total, std::size_t parts, std::size_t index) noexcept {
  const std::size_t size = total / parts;
  const std::size_t larger = total % parts;
  return {index * size + std::min(index, larger), size + (index < larger ? 1 : 0)};
}

/// The same range of flattened pixels in each of several images. Lanes take the pixels in order.
struct tile {
  index_range images;
  index_range pixels;

  [[nodiscard]] std::size_t size() const noexcept { return images.count * pixels.count; }
};

/// A large image is cut into tiles of nearly equal width. Small images share a tile.
class tiling {
 public:
  tiling(const image_batch& out, std::size_t lanes, std::size_t max_vectors) noexcept
      : images_{out.images},
        pixels_{out.plane()},
        lanes_{lanes},
        vectors_{ceil_div(pixels_, lanes)},
        across_{ceil_div(vectors_, max_vectors)},
        down_{ceil_div(images_, std::max<std::size_t>(1, max_vectors * lanes / pixels_))} {}

  [[nodiscard]] std::size_t size() const noexcept { return down_ * across_; }

  tile operator[](std::size_t index) const noexcept {
    const index_range vectors = even_part(vectors_, across_, index % across_);
    const std::size_t first = vectors.first * lanes_;
    return {even_part(images_, down_, index / across_),
            {first, std::min(vectors.count * lanes_, pixels_ - first)}};
  }

 private:
  std::size_t images_;
  std::size_t pixels_;
  std::size_t lanes_;
  std::size_t vectors_;
  std::size_t across_;
  std::size_t down_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_TILING_HPP
