// The definitions behind stb_encoder.hpp, and those of mask.hpp that write.
#ifndef MILLRACE_IMAGE_ENCODERS_IPP
#define MILLRACE_IMAGE_ENCODERS_IPP

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/canvas.hpp"
#include "millrace/image/detail/encoding.hpp"
#include "millrace/image/detail/formats/png_writer.hpp"
#include "millrace/image/detail/stb/write.hpp"
#include "millrace/image/mask.hpp"
#include "millrace/image/stb_encoder.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE std::vector<std::byte> stb_encoder::encode(const image_view& pixels,
                                                           int quality) const {
  detail::check_encodable(pixels.size(), quality);
  const bool is_plain = pixels.order() == detail::plain_order(pixels.channels());
  if (is_plain && pixels.pitch() == pixels.row_bytes())
    return detail::stb::write_jpeg(pixels, quality);
  canvas plain;
  plain.open(pixels, pixels.channels() == 1 ? 1 : 3);
  return detail::stb::write_jpeg(plain.pixels(), quality);
}

MILLRACE_INLINE std::string stb_encoder::describe() const {
  static const std::string text = "stb_image_write " + detail::encoder_fingerprint(*this);
  return text;
}

namespace detail {

/// One byte for each index, or two with the high one first.
inline std::vector<std::uint8_t> png_levels(const index_mask& mask) {
  if (mask.size.empty() || mask.values.size() != mask.size.area()) {
    fail(errc::invalid_argument, mask.values.size(), " values are no mask of ", mask.size);
  }
  std::vector<std::uint8_t> levels;
  levels.reserve(mask.bits / 8 * mask.values.size());
  for (const std::uint16_t value : mask.values) {
    if (mask.bits == 16) {
      levels.push_back(static_cast<std::uint8_t>(value >> 8U));
    } else if (value > 255) {
      fail(errc::invalid_argument, "a mask of 8 bits cannot hold ", value);
    }
    levels.push_back(static_cast<std::uint8_t>(value));
  }
  return levels;
}

}  // namespace detail

MILLRACE_INLINE std::vector<std::byte> encode_mask(const index_mask& mask) {
  const std::vector<std::uint8_t> levels = detail::png_levels(mask);
  const std::size_t width = mask.bits == 16 ? 2 : 1;
  return detail::png::encoder::encode(
      {levels.data(), {width * mask.size.width, mask.size.height}, channel_order::gray}, width);
}

MILLRACE_INLINE std::vector<std::byte> compress_mask(const index_mask& mask) {
  const bool is_wide = mask.bits == 16;
  std::vector<std::byte> file =
      detail::stb::write_png(detail::png_levels(mask), mask.size, is_wide ? 2 : 1);
  // stb writes only 8 bits, but grey with alpha is laid out and filtered as 16-bit grey is.
  if (is_wide) detail::png::declare_16_bit_grey(file);
  return file;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_ENCODERS_IPP
