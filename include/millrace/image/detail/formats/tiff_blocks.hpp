// Decompresses a TIFF page's blocks. A block is a tile or a strip, of every sample or of one plane.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_BLOCKS_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_BLOCKS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/function_ref.hpp"
#include "millrace/image/detail/formats/tiff_layout.hpp"

namespace millrace::inline v1::detail::tiff {

/// Widens a row of samples. libtiff gives 16 bits in the machine's order, and packs any other depth
/// from the highest bit down.
inline void unpack_row(const std::uint8_t* from, std::size_t bits, std::span<std::uint16_t> row) {
  if (bits == 8) return void(std::copy_n(from, row.size(), row.begin()));
  if (bits == 16) return void(std::memcpy(row.data(), from, row.size_bytes()));
  std::uint32_t window = 0;
  std::size_t held = 0;
  for (std::uint16_t& value : row) {
    for (; held < bits; held += 8) window = window << 8U | *from++;
    held -= bits;
    value = static_cast<std::uint16_t>(window >> held & ((1U << bits) - 1));
  }
}

/// One row of a block: `width` pixels, each with `interleaved` samples from number `plane` on.
struct block_row {
  const std::uint8_t* samples;
  std::size_t plane;
  std::size_t interleaved;
  std::size_t left;
  std::size_t y;
  std::size_t width;
};

inline void read_block(file& source, std::uint32_t index, std::span<std::uint8_t> block) {
  TIFF* const tiff = source.handle();
  if (TIFFGetStrileOffset(tiff, index) == 0 && TIFFGetStrileByteCount(tiff, index) == 0)
    refuse("with tiles or strips left out, as in a sparse GeoTIFF; save it whole");
  const auto read = TIFFIsTiled(tiff) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  source.checked([&] { return read(tiff, index, block.data(), std::ssize(block)) > 0; });
}

/// The pixel limit does not bound a tile's size or a pixel's samples, so `max_pixel_bytes` does.
inline void for_each_block_row(file& source, const sample_layout& page, std::size_t max_pixel_bytes,
                               function_ref<void(const block_row&)> use) {
  const image_size size = page.size;
  const bool is_tiled = TIFFIsTiled(source.handle()) != 0;
  const std::size_t width = is_tiled ? source.tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : size.width;
  const std::size_t height =
      source.tag<std::uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
  const std::size_t interleaved = page.is_planar ? 1 : page.samples;
  const std::size_t pitch = ceil_div(width * interleaved * page.bits, 8);
  const std::size_t bytes =
      checked_product({pitch, is_tiled ? height : std::min(height, size.height)}, "a TIFF's tile");
  if (bytes == 0) image_bytes{source.bytes(), "TIFF"}.damaged("its tiles or strips are empty");
  if (bytes > max_pixel_bytes * size.area() + (std::size_t{64} << 20U)) {
    fail(errc::limit_exceeded, "the TIFF has tiles or strips of ", bytes,
         " bytes, which is over the limit of 64 MiB plus ", max_pixel_bytes, " bytes a pixel");
  }
  std::vector<std::uint8_t> block(bytes);
  std::uint32_t index = 0;
  for (std::size_t plane = 0; plane < page.samples; plane += interleaved) {
    for (std::size_t top = 0; top < size.height; top += height) {
      for (std::size_t left = 0; left < size.width; left += width) {
        read_block(source, index++, block);
        for (std::size_t y = 0; y < std::min(height, size.height - top); ++y) {
          use({&block[y * pitch], plane, interleaved, left, top + y,
               std::min(width, size.width - left)});
        }
      }
    }
  }
}

}  // namespace millrace::inline v1::detail::tiff

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_TIFF_BLOCKS_HPP
