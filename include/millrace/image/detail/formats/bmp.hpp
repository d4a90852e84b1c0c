// The many kinds of BMP, rewritten as the plainest. stb misreads several headers, a gap before the
// pixels and a short palette, and does not check the length.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_BMP_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_BMP_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1::detail::bmp {

struct header {
  static constexpr std::size_t os2_bytes = 12;

  std::size_t bytes = 0;  ///< Of the second header, which tells its kind.
  image_size size = {};
  bool top_row_first = false;
  std::size_t bits_per_pixel = 0;
  std::size_t colors = 0;  ///< 0 stands for as many as the bits can name.
  bool has_masks = false;
};

template <class... Words>
[[noreturn]] void refuse(const Words&... kind) {
  fail(errc::unsupported, "the file is a ", kind..., ", which Millrace does not decode");
}

inline header read_header(std::span<const std::byte> bytes) {
  const image_bytes file{bytes, "BMP", std::endian::little};
  header head{file.u32(14)};
  if (head.bytes == header::os2_bytes) {
    head.size = {file.u16(18), file.u16(20)};
    head.bits_per_pixel = file.u16(24);
  } else {
    if (head.bytes < 16 || head.bytes > 124 || head.bytes % 4 != 0)
      file.damaged("its header has an impossible length");
    const std::int64_t height = static_cast<std::int32_t>(file.u32(22));
    head.size = {file.u32(18), static_cast<std::size_t>(std::abs(height))};
    head.top_row_first = height < 0;
    head.bits_per_pixel = file.u16(28);
    head.colors = head.bytes >= 36 ? file.u32(46) : 0;
    const std::size_t compression = head.bytes >= 20 ? file.u32(30) : 0;
    // 3 and 6 are bit fields, but in OS/2's header 3 is a Huffman code.
    head.has_masks = (compression == 3 || compression == 6) && head.bytes >= 40 && head.bytes != 64;
    if (compression != 0 && !head.has_masks) refuse("compressed BMP");
  }
  const std::size_t bits = head.bits_per_pixel;
  if (bits == 2 || bits == 64) refuse("BMP of ", bits, " bits a pixel");
  if (bits != 24 && (bits > 32 || !std::has_single_bit(bits)))
    file.damaged("its bits a pixel are impossible");
  if (head.size.empty()) file.damaged("its width or height is 0");
  return head;
}

/// Red's, green's and blue's, which follow the first 40 bytes of any header.
inline std::array<std::size_t, 3> read_masks(const image_bytes& file, std::size_t bits_per_pixel) {
  const std::array<std::size_t, 3> masks{file.u32(54), file.u32(58), file.u32(62)};
  if (bits_per_pixel != 16 && bits_per_pixel != 32)
    refuse("BMP of ", bits_per_pixel, " bits a pixel with bit fields");
  for (const std::size_t mask : masks) {
    if (mask == 0 || std::popcount(mask) > 8)
      refuse("BMP with ", std::popcount(mask), " bits for a colour");
  }
  return masks;
}

/// The same image with a header of 40 bytes and no gap. A palette is made up with black.
inline std::vector<std::byte> plain_file(std::span<const std::byte> bytes) {
  const image_bytes file{bytes, "BMP", std::endian::little};
  const header head = read_header(bytes);
  std::size_t pixels_at = file.u32(10);
  const std::size_t table_at = 14 + head.bytes;
  if (pixels_at < table_at) file.damaged("its pixels start inside its header");

  std::vector<std::byte> table;
  if (head.has_masks) {
    for (const std::size_t mask : read_masks(file, head.bits_per_pixel))
      put_little_endian(table, 4, {mask});
  } else if (head.bits_per_pixel <= 8) {
    const std::size_t entry = head.bytes == header::os2_bytes ? 3 : 4;
    const std::size_t most = std::size_t{1} << head.bits_per_pixel;
    const std::size_t colors = head.colors == 0 ? most : std::min(head.colors, most);
    if (pixels_at == table_at)
      pixels_at += colors * entry;  // Some writers leave it out of the sum.
    for (std::size_t i = 0; i < std::min(colors, (pixels_at - table_at) / entry); ++i)
      put_bytes(table, file.slice(table_at + i * entry, 3), 4);
    table.resize(4 * most);
  }

  const std::size_t row = ceil_div(head.size.width * head.bits_per_pixel, 8);
  // Some writers leave out the padding of the last row.
  const auto pixels = file.slice(
      pixels_at, checked_product({round_up(row, 4), head.size.height - 1}, "the BMP") + row);
  std::vector<std::byte> plain;
  put_little_endian(plain, 1, {'B', 'M'});
  put_little_endian(plain, 4,
                    {0, 0, 54 + table.size(), 40, head.size.width,
                     head.top_row_first ? -head.size.height : head.size.height});
  put_little_endian(plain, 2, {1, head.bits_per_pixel});
  put_little_endian(plain, 4, {head.has_masks ? 3U : 0U, 0, 0, 0, 0, 0});
  put_bytes(plain, table);
  put_bytes(plain, pixels, round_up(pixels.size(), 4));
  return plain;
}

}  // namespace millrace::inline v1::detail::bmp

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_BMP_HPP
