// A PNG as a picture, from the levels that a library decodes.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_PNG_IMAGE_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_PNG_IMAGE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/formats/png_parts.hpp"
#include "millrace/image/detail/value_range.hpp"

namespace millrace::inline v1::detail::png {

/// Decoded pixels, in rows with no gaps. Each has `parts::channels()` levels of `level_bytes()`, in
/// the machine's byte order. A grey of under 8 bits is scaled to 8.
struct levels {
  std::uint8_t* data = nullptr;
  rectangle place;  ///< In the image.
};

/// A library that decodes PNG.
struct level_reader {
  checksum sum;
  /// The levels lie in `scratch`, and cover `wanted`. Damage below `wanted` may go unnoticed.
  levels (*read)(const parts& file, const rectangle& wanted, image& scratch);
};

inline void unpremultiply(std::span<std::uint8_t> pixels) noexcept {
  for (std::size_t pixel = 0; pixel < pixels.size(); pixel += 4) {
    const int alpha = pixels[pixel + 3];
    if (alpha == 0) continue;
    for (std::uint8_t& value : pixels.subspan(pixel, 3)) {
      value = static_cast<std::uint8_t>(std::min(255, (value * 255 + alpha / 2) / alpha));
    }
  }
}

/// Narrows 16-bit levels in place, and drops their alpha. Returns the largest colour value.
inline std::uint16_t narrow(const levels& found, std::size_t channels, std::uint16_t max_value) {
  const std::size_t colors = channels < 3 ? 1 : 3;
  std::uint8_t* out = found.data;
  std::uint16_t peak = 0;
  for (std::size_t pixel = 0; pixel < found.place.size().area(); ++pixel) {
    for (std::size_t color = 0; color < colors; ++color) {
      const auto value = load_unaligned<std::uint16_t>(found.data + 2 * (pixel * channels + color));
      *out++ = to_8_bits(value, max_value);
      peak = std::max(peak, value);
    }
  }
  return peak;
}

inline decoded_region decode(std::span<const std::byte> bytes, const decode_request& request,
                             const level_reader& library, image& scratch) {
  const parts file = read_parts(bytes, library.sum);
  if (file.color == color_type::palette && file.palette.empty()) damaged("it has no palette");
  const bool needs_all = request.check_all || file.depth == 16;  // For the peak.
  const rectangle whole{0, 0, file.size.width, file.size.height};
  const levels found = library.read(file, needs_all ? whole : request.region, scratch);
  const std::size_t area = found.place.size().area();

  const std::size_t channels = file.channels();
  channel_order order = plain_order(channels < 3 ? 1 : 3);
  std::uint16_t peak = 0;
  if (file.depth == 16) {
    peak = narrow(found, channels, request.max_value);
  } else if (channels == 2) {
    for (std::size_t pixel = 0; pixel < area; ++pixel) found.data[pixel] = found.data[2 * pixel];
  } else if (channels == 4) {
    order = channel_order::rgba;
  }
  if (is_cgbi(bytes) && order != channel_order::gray) {
    if (order == channel_order::rgba) unpremultiply({found.data, 4 * area});
    order = order == channel_order::rgb ? channel_order::bgr : channel_order::bgra;
  }
  return {{found.data, found.place.size(), order}, found.place.left, found.place.top, 1, peak};
}

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_PNG_IMAGE_HPP
