// WebP through libwebp.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_WEBP_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_WEBP_HPP

#if !__has_include(<webp/decode.h>)
#error "MILLRACE_WITH_WEBP needs libwebp (Debian: libwebp-dev)"
#endif

#include <webp/decode.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "millrace/core/detail/text.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/detail/orientation.hpp"

namespace millrace::inline v1::detail::webp {

inline image_bytes reader_of(std::span<const std::byte> bytes) noexcept {
  return {bytes, "WebP", std::endian::little};
}

/// The data of the first chunk called `name`.
inline std::optional<std::span<const std::byte>> find_chunk(std::span<const std::byte> bytes,
                                                            std::string_view name) {
  const image_bytes file = reader_of(bytes);
  const std::size_t end = file.slice(0, std::size_t{8} + file.u32(4)).size();
  for (std::size_t at = 12; at + 8 <= end;) {
    const std::span<const std::byte> data = file.slice(at + 8, file.u32(at + 4));
    if (has_text_at(bytes, at, name)) return data;
    at += 8 + data.size() + data.size() % 2;
  }
  return std::nullopt;
}

inline image_size read_size(std::span<const std::byte> bytes) {
  int width = 0;
  int height = 0;
  if (WebPGetInfo(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), &width,
                  &height) == 0) {
    reader_of(bytes).damaged("libwebp cannot read its header");
  }
  return {static_cast<std::size_t>(width), static_cast<std::size_t>(height)};
}

inline image_info probe(std::span<const std::byte> bytes) {
  std::optional<int> code;
  if (const auto exif = find_chunk(bytes, "EXIF")) code = exif_orientation(*exif);
  if (const auto xmp = find_chunk(bytes, "XMP "); xmp && !code) {
    code = xmp_orientation(characters_of(*xmp));
  }
  return {read_size(bytes), code.value_or(1)};
}

/// Of an animation, the first frame, on black.
inline image_view decode(std::span<const std::byte> bytes, image& scratch) {
  const mutable_image_view whole = scratch.reset(read_size(bytes), channel_order::rgb);
  mutable_image_view out = whole;
  if (const auto frame = find_chunk(bytes, "ANMF")) {
    constexpr std::size_t head_bytes = 16;
    const image_bytes head = reader_of(reader_of(*frame).slice(0, head_bytes));
    bytes = frame->subspan(head_bytes);
    const image_size size = read_size(bytes);
    const auto offset = [&](std::size_t at) { return std::size_t{2} * (head.u32(at) & 0xFFFFFFU); };
    const rectangle place{offset(0), offset(3), size.width, size.height};
    if (!place.inside(whole.size())) head.damaged("its first frame lies outside it");
    std::fill_n(whole.data(), scratch.values().size(), std::uint8_t{0});
    out = whole.part(place);
  }
  if (WebPDecodeRGBInto(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(),
                        out.data(), (out.height() - 1) * out.pitch() + out.row_bytes(),
                        static_cast<int>(out.pitch())) == nullptr) {
    reader_of(bytes).damaged("libwebp cannot decode its pixels");
  }
  return whole;
}

}  // namespace millrace::inline v1::detail::webp

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_WEBP_HPP
