// What shapes the pixels of a PNG, checked once for whichever library then decodes them.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_PNG_PARTS_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_PNG_PARTS_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/image/detail/formats/png.hpp"

namespace millrace::inline v1::detail::png {

/// The numbers are those of the file format.
enum class color_type : std::uint8_t { grey = 0, rgb = 2, palette = 3, grey_alpha = 4, rgba = 6 };

inline constexpr std::size_t max_side = std::size_t{1} << 24U;
inline constexpr std::size_t max_palette_bytes = 3 * 256;

/// Stops a small file from inflating without end. A pixel has at most 8 bytes, and stb's buffers
/// grow by doubling.
constexpr std::size_t max_inflated_bytes(std::size_t file_bytes, image_size size) noexcept {
  return 2 * (file_bytes + 8 * (size.width + 1) * size.height) + (1U << 20U);
}

[[noreturn]] inline void damaged(std::string_view cause) { image_bytes{{}, "PNG"}.damaged(cause); }

inline void put_u32(std::vector<std::byte>& file, std::size_t number) {
  put_little_endian(file, 4, {__builtin_bswap32(static_cast<std::uint32_t>(number))});
}

inline void put_chunk_start(std::vector<std::byte>& file, std::string_view name,
                            std::size_t length) {
  put_u32(file, length);
  put_bytes(file, bytes_of_text(name));
}

/// With a blank checksum.
inline void put_chunk(std::vector<std::byte>& file, std::string_view name,
                      std::span<const std::byte> data) {
  put_chunk_start(file, name, data.size());
  put_bytes(file, data, data.size() + 4);
}

/// Refers to the file's bytes. Transparency, gamma and all other ancillary chunks are left out.
struct parts {
  image_size size;
  std::size_t depth = 0;  ///< The bits of a sample.
  color_type color = color_type::grey;
  bool is_interlaced = false;
  bool has_zlib_header = true;  ///< Apple's CgBI has none.
  /// If any, it is made up with black, which is what an index past it gives.
  std::vector<std::byte> palette;
  std::vector<std::span<const std::byte>> deflated;  ///< The data of each IDAT that has any.

  /// Of a pixel as it is stored.
  [[nodiscard]] std::size_t samples() const noexcept {
    return color == color_type::palette ? 1 : channels();
  }

  /// Of a pixel as it is decoded.
  [[nodiscard]] std::size_t channels() const noexcept {
    switch (color) {
      case color_type::grey: return 1;
      case color_type::grey_alpha: return 2;
      case color_type::rgba: return 4;
      default: return 3;
    }
  }

  [[nodiscard]] std::size_t level_bytes() const noexcept { return depth == 16 ? 2 : 1; }

  [[nodiscard]] std::size_t deflated_bytes() const noexcept {
    std::size_t sum = 0;
    for (const std::span<const std::byte> data : deflated) sum += data.size();
    return sum;
  }

  /// Appends the signature, IHDR and any PLTE, of a file like this one that has `shown` pixels.
  /// The checksums are blank, since no library is asked to test them again.
  void put_start(std::vector<std::byte>& file, image_size shown) const {
    put_bytes(file, bytes_of_text(signature));
    put_chunk_start(file, "IHDR", header_bytes);
    put_u32(file, shown.width);
    put_u32(file, shown.height);
    put_little_endian(file, 1,
                      {depth, static_cast<std::size_t>(color), 0, 0, is_interlaced ? 1U : 0U});
    put_u32(file, 0);
    if (color == color_type::palette)
      put_chunk(file, "PLTE", std::span{palette}.first(3U << depth));
  }
};

inline void read_header(std::span<const std::byte> data, parts& into) {
  if (data.size() != header_bytes) damaged("its header has the wrong length");
  const image_bytes fields{data, "PNG"};
  into.size = {fields.u32(0), fields.u32(4)};
  into.depth = fields.u8(8);
  into.color = static_cast<color_type>(fields.u8(9));
  into.is_interlaced = fields.u8(12) == 1;
  const bool is_packed = into.depth == 1 || into.depth == 2 || into.depth == 4;
  const bool is_bytes = into.depth == 8 || into.depth == 16;
  bool is_known = false;
  switch (into.color) {
    case color_type::grey: is_known = is_packed || is_bytes; break;
    case color_type::palette: is_known = is_packed || into.depth == 8; break;
    case color_type::rgb:
    case color_type::grey_alpha:
    case color_type::rgba: is_known = is_bytes; break;
  }
  if (!is_known)
    damaged(concat("no PNG has colour type ", fields.u8(9), " at ", into.depth, " bits"));
  if (fields.u16(10) != 0 || fields.u8(12) > 1) {
    damaged("its method of compression, filtering or interlacing is unknown");
  }
  if (into.size.empty()) damaged("its width or height is 0");
  if (into.size.width > max_side || into.size.height > max_side) {
    fail(errc::limit_exceeded, "the PNG is over the limit of ", max_side, " pixels a side");
  }
}

inline void take_critical_chunk(const chunk& next, parts& into) {
  if (next.is("CgBI")) {
    into.has_zlib_header = false;
  } else if (next.is("IHDR")) {
    if (!into.size.empty()) damaged("it has two headers");
    read_header(next.data(), into);
  } else if (!next.is("PLTE") && !next.is("IDAT")) {
    fail(errc::unsupported, "the file is a PNG with the chunk ",
         characters_of(next.checked.first(4)), ", which Millrace does not decode");
  } else if (into.size.empty()) {
    damaged("it does not start with its header");
  } else if (next.is("IDAT")) {
    if (!next.data().empty()) into.deflated.push_back(next.data());
  } else {
    if (next.data().size() > max_palette_bytes) damaged("its palette has over 256 colours");
    into.palette.clear();
    put_bytes(into.palette, next.data(), max_palette_bytes);
  }
}

/// Every part has passed its checksum.
inline parts read_parts(std::span<const std::byte> bytes, checksum sum = own_checksum) {
  parts found;
  bool in_pixels = false;
  std::optional<chunk> among_pixels;  // It may be an IDAT whose name is damaged.
  for_each_chunk(bytes, [&](const chunk& next) {
    if (!next.is_critical()) {
      if (in_pixels && !next.is_sound(sum)) among_pixels = next;
      return;
    }
    next.check(bytes, sum);
    if (among_pixels) among_pixels->check(bytes, sum);
    in_pixels = next.is("IDAT");
    take_critical_chunk(next, found);
  });
  if (found.deflated.empty()) damaged("it has no pixel data");
  return found;
}

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_PNG_PARTS_HPP
