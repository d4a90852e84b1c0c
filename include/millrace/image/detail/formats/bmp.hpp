// The structure of a BMP file, whose length stb does not check.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_BMP_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_BMP_HPP

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1::detail::bmp {

struct header {
  image_size size;
  std::size_t bits_per_pixel = 0;
  std::size_t pixels_at = 0;
};

inline header read_header(std::span<const std::byte> bytes) {
  const image_bytes file{bytes, "BMP", std::endian::little};
  constexpr std::size_t os2_header_bytes = 12;
  if (file.u32(14) == os2_header_bytes) {
    // stb leaves the last colours of their palettes uninitialised.
    if (file.u16(24) <= 8) {
      fail(errc::unsupported,
           "the file is an OS/2 BMP with a palette, which Millrace does not decode");
    }
    return {{file.u16(18), file.u16(20)}, file.u16(24), file.u32(10)};
  }
  constexpr std::size_t bit_fields = 3;
  if (const std::size_t compression = file.u32(30); compression != 0 && compression != bit_fields) {
    fail(errc::unsupported, "the file is a compressed BMP, which Millrace does not decode");
  }
  // A negative height means that the top row comes first.
  const std::int64_t height = static_cast<std::int32_t>(file.u32(22));
  return {{file.u32(18), static_cast<std::size_t>(std::abs(height))}, file.u16(28), file.u32(10)};
}

inline void check_length(std::span<const std::byte> bytes) {
  const header head = read_header(bytes);
  const std::size_t row = ceil_div(head.size.width * head.bits_per_pixel, 8);
  // Some writers leave out the padding of the last row.
  const std::size_t needed =
      checked_product({round_up(row, 4), head.size.height - 1}, "the BMP") + row;
  static_cast<void>(image_bytes{bytes, "BMP"}.slice(head.pixels_at, needed));
}

}  // namespace millrace::inline v1::detail::bmp

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_BMP_HPP
