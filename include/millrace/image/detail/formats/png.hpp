// The structure of a PNG file, with the checks that stb leaves out.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_PNG_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_PNG_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/core/detail/text.hpp"
#include "millrace/image/detail/crc32.hpp"
#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail::png {

inline constexpr std::string_view signature = "\x89PNG\r\n\x1A\n";
inline constexpr std::size_t header_bytes = 13;  ///< Of IHDR's data.
/// Where a file that starts with IHDR has those fields.
inline constexpr std::size_t depth_at = 24;
inline constexpr std::size_t color_type_at = 25;

struct chunk {
  std::span<const std::byte> checked;  ///< Its name and its data.
  std::uint32_t crc = 0;

  [[nodiscard]] bool is(std::string_view name) const { return has_text_at(checked, 0, name); }
  [[nodiscard]] std::span<const std::byte> data() const { return checked.subspan(4); }
  [[nodiscard]] bool is_sound() const { return crc32(checked) == crc; }
  [[nodiscard]] bool is_critical() const { return (checked[0] & std::byte{0x20}) == std::byte{0}; }

  void check(std::span<const std::byte> file) const {
    if (is_sound()) return;
    image_bytes{file, "PNG"}.damaged(
        concat("the chunk at byte ", checked.data() - 4 - file.data(), " fails its checksum"));
  }
};

template <class Visit>
void for_each_chunk(std::span<const std::byte> bytes, const Visit& visit) {
  const image_bytes file{bytes, "PNG"};
  for (std::size_t offset = signature.size();;) {
    const std::size_t length = file.u32(offset);
    const chunk next{file.slice(offset + 4, 4 + length), file.u32(offset + 8 + length)};
    if (next.is("IEND")) return;
    visit(next);
    offset += 12 + length;
  }
}

inline image_size read_size(std::span<const std::byte> bytes) {
  image_size size;
  for_each_chunk(bytes, [&](const chunk& next) {
    if (!next.is("IHDR") || !size.empty()) return;
    next.check(bytes);
    const image_bytes fields{next.data(), "PNG"};
    size = {fields.u32(0), fields.u32(4)};
    if (size.empty()) fields.damaged("its width or height is 0");
  });
  if (size.empty()) image_bytes{bytes, "PNG"}.damaged("it has no header");
  return size;
}

/// The chunks that shape the pixels, once they have passed their checksums. stb reads none of
/// those. The palette is made up with black, or an index past it would find stale memory.
inline std::vector<std::byte> plain_file(std::span<const std::byte> bytes) {
  std::vector<std::byte> plain;
  plain.reserve(bytes.size() + 3 * 256);
  const auto put_chunk = [&](std::span<const std::byte> name_and_data, std::size_t length) {
    put_little_endian(plain, 4, {__builtin_bswap32(static_cast<std::uint32_t>(length))});
    put_bytes(plain, name_and_data, 4 + length + 4);
  };
  put_bytes(plain, bytes_of_text(signature));
  bool in_pixels = false;
  std::optional<chunk> among_pixels;  // It may be an IDAT whose name is damaged.
  for_each_chunk(bytes, [&](const chunk& next) {
    if (!next.is_critical()) {
      if (in_pixels && !next.is_sound()) among_pixels = next;
      return;
    }
    next.check(bytes);
    if (among_pixels) among_pixels->check(bytes);
    in_pixels = next.is("IDAT");
    if (!(in_pixels || next.is("IHDR") || next.is("PLTE") || next.is("CgBI"))) {
      fail(errc::unsupported, "the file is a PNG with the chunk ",
           characters_of(next.checked.first(4)), ", which Millrace does not decode");
    }
    put_chunk(next.checked,
              std::max<std::size_t>(next.data().size(), next.is("PLTE") ? 3 * 256 : 0));
  });
  put_chunk(bytes_of_text("IEND"), 0);
  return plain;
}

inline bool is_16_bit(std::span<const std::byte> bytes) noexcept {
  return has_text_at(bytes, signature.size() + 4, "IHDR") && has_text_at(bytes, depth_at, "\x10");
}

/// Apple's variant, whose pixels are blue first and multiplied by their alpha.
inline bool is_cgbi(std::span<const std::byte> bytes) noexcept {
  return has_text_at(bytes, signature.size() + 4, "CgBI");
}

inline void unpremultiply(std::span<std::uint8_t> pixels) noexcept {
  for (std::size_t pixel = 0; pixel < pixels.size(); pixel += 4) {
    const int alpha = pixels[pixel + 3];
    if (alpha == 0) continue;
    for (std::uint8_t& value : pixels.subspan(pixel, 3)) {
      value = static_cast<std::uint8_t>(std::min(255, (value * 255 + alpha / 2) / alpha));
    }
  }
}

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_PNG_HPP
