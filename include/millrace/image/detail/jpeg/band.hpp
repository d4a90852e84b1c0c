// The coefficients of two rows of MCUs, which is all of an image that is held at once.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_BAND_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_BAND_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/image/detail/jpeg/frame.hpp"

namespace millrace::inline v1::detail::jpeg {

/// Two, so that a sequential scan has two streams to read side by side.
inline constexpr std::size_t band_rows = 2;
/// The transform takes this many neighbouring blocks at a time.
inline constexpr std::size_t strip_blocks = 8;

/// From `begin` up to `end`.
struct extent {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] constexpr std::size_t size() const noexcept { return end - begin; }
  [[nodiscard]] constexpr extent times(std::size_t factor,
                                       std::size_t limit = SIZE_MAX) const noexcept {
    return {std::min(begin * factor, limit), std::min(end * factor, limit)};
  }
};

/// One component's blocks, each in zigzag order. Rows count from the top of the band.
struct block_plane {
  std::int16_t* values = nullptr;
  std::uint64_t* nonzero = nullptr;  ///< For progressive scans, a bit for each AC coefficient.
  std::size_t pitch = 0;             ///< In blocks.
  bool needs_ac = true;              ///< False if a block becomes a single pixel.

  [[nodiscard]] std::int16_t* block(std::size_t column, std::size_t row) const noexcept {
    return values + (row * pitch + column) * block_values;
  }
};

class band {
 public:
  void reset(const frame& image) {
    for (std::size_t index = 0; index < image.header.components; ++index) {
      const image_size sampling = image.component_list[index].sampling;
      const std::size_t pitch = image.mcus.width * sampling.width + strip_blocks;
      const std::size_t blocks = pitch * band_rows * sampling.height;
      planes[index] = {values_[index].reserve<std::int16_t>(blocks * block_values),
                       nonzero_[index].reserve<std::uint64_t>(blocks), pitch};
    }
  }

  /// Progressive scans add to blocks, which must start as zeros. `columns` are the frame's MCUs.
  void clear(const frame& image, extent columns) const noexcept {
    for (std::size_t index = 0; index < image.header.components; ++index) {
      const block_plane& plane = planes[index];
      const image_size sampling = image.component_list[index].sampling;
      const extent blocks = columns.times(sampling.width);
      for (std::size_t row = 0; row < band_rows * sampling.height; ++row) {
        std::fill_n(plane.block(blocks.begin, row), blocks.size() * block_values, 0);
        std::fill_n(plane.nonzero + row * plane.pitch + blocks.begin, blocks.size(), 0);
      }
    }
  }

  std::array<block_plane, max_components> planes;

 private:
  std::array<scratch_buffer, max_components> values_;
  std::array<scratch_buffer, max_components> nonzero_;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_BAND_HPP
