// A GIF's first frame as a file of its own. stb swaps the background's red and blue or leaves it
// black, and does not check the length.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_GIF_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_GIF_HPP

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/geometry.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail::gif {

inline image_size read_size(std::span<const std::byte> bytes) {
  const image_bytes file{bytes, "GIF", std::endian::little};
  return {file.u16(6), file.u16(8)};
}

struct first_frame {
  /// Just the frame's size, with a full palette and no extensions. So no colour is transparent,
  /// and each pixel keeps its own, as when any other format's alpha is dropped.
  std::vector<std::byte> file;
  rectangle place;
  color background;
};

inline first_frame read_first_frame(std::span<const std::byte> bytes) {
  const image_bytes file{bytes, "GIF", std::endian::little};
  const auto palette = [&](std::size_t flags_at, std::size_t offset) {
    return file.slice(offset,
                      (file.u8(flags_at) & 0x80U) != 0 ? 6U << (file.u8(flags_at) & 7U) : 0);
  };
  const auto end_of_blocks = [&](std::size_t offset) {
    while (file.u8(offset) != 0) offset += 1 + file.u8(offset);
    return offset + 1;
  };
  const auto global = palette(10, 13);
  std::size_t at = 13 + global.size();
  while (file.u8(at) == '!') at = end_of_blocks(at + 2);
  if (file.u8(at) != ',') file.damaged("it has no frame");
  const auto local = palette(at + 9, at + 10);
  const std::size_t codes = at + 10 + local.size();
  const std::size_t end = end_of_blocks(codes + 1);

  first_frame frame{
      {}, {file.u16(at + 1), file.u16(at + 3), file.u16(at + 5), file.u16(at + 7)}, {}};
  if (frame.place.size().empty() || !frame.place.inside(read_size(bytes)))
    file.damaged("its frame does not fit its screen");
  if (global.empty() && local.empty())
    fail(errc::unsupported, "the file is a GIF with no palette, which Millrace does not decode");
  if (const std::size_t entry = 3 * std::size_t{file.u8(11)}; entry < global.size()) {
    const auto level = [&](std::size_t i) {
      return std::to_integer<std::uint8_t>(global[entry + i]);
    };
    frame.background = {level(0), level(1), level(2)};
  }
  constexpr std::size_t full_palette = 0x87;
  constexpr std::size_t interlaced = 0x40;
  put_bytes(frame.file, bytes.first(6));
  put_little_endian(frame.file, 2, {frame.place.width, frame.place.height});
  put_little_endian(frame.file, 1, {full_palette, 0, 0});
  put_bytes(frame.file, local.empty() ? global : local, 3 * 256);
  put_little_endian(frame.file, 1, {','});
  put_little_endian(frame.file, 2, {0, 0, frame.place.width, frame.place.height});
  put_little_endian(frame.file, 1, {file.u8(at + 9) & interlaced});
  put_bytes(frame.file, file.slice(codes, end - codes));
  return frame;
}

}  // namespace millrace::inline v1::detail::gif

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_GIF_HPP
