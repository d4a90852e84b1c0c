// The structure of a GIF file, whose length stb does not check.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_GIF_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_GIF_HPP

#include <bit>
#include <cstddef>
#include <span>
#include <vector>

#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1::detail::gif {

inline image_size read_size(std::span<const std::byte> bytes) {
  const image_bytes file{bytes, "GIF", std::endian::little};
  return {file.u16(6), file.u16(8)};
}

/// The file up to the end of its first frame, less the extensions. Without them no colour is
/// transparent, so each pixel keeps its own, as when any other format's alpha is dropped.
inline std::vector<std::byte> opaque_first_frame(std::span<const std::byte> bytes) {
  const image_bytes file{bytes, "GIF"};
  const auto palette_bytes = [&](std::size_t flags_at) -> std::size_t {
    return (file.u8(flags_at) & 0x80U) != 0 ? 6U << (file.u8(flags_at) & 7U) : 0;
  };
  const auto end_of_blocks = [&](std::size_t offset) {
    while (file.u8(offset) != 0) offset += 1 + file.u8(offset);
    return offset + 1;
  };

  const auto header = file.slice(0, 13 + palette_bytes(10));
  std::size_t frame = header.size();
  while (file.u8(frame) == '!') frame = end_of_blocks(frame + 2);
  if (file.u8(frame) != ',') file.damaged("it has no frame");
  const std::size_t end = end_of_blocks(frame + 11 + palette_bytes(frame + 9));

  std::vector<std::byte> kept(header.begin(), header.end());
  for (const std::byte byte : file.slice(frame, end - frame)) kept.push_back(byte);
  return kept;
}

}  // namespace millrace::inline v1::detail::gif

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_GIF_HPP
