// Binary PGM and PPM. stb misreads their 16-bit values, and ignores the largest value.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_PNM_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_PNM_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/formats/sniff.hpp"

namespace millrace::inline v1::detail::pnm {

struct header {
  image_size size;
  channel_order order = channel_order::gray;
  std::size_t largest = 0;  ///< The value of white.
  std::size_t pixels_at = 0;

  /// Writers put 65535 for any data in 16 bits, so only a lower `largest` states a range.
  [[nodiscard]] bool is_16_bit() const noexcept { return largest == UINT16_MAX; }
};

/// Reads a number after any white space and comments, and moves `offset` just past it.
inline std::size_t read_number(const image_bytes& file, std::size_t& offset) {
  const auto letter = [&] { return static_cast<char>(file.u8(offset)); };
  for (bool in_comment = false;; ++offset) {
    in_comment = letter() == '#' || (in_comment && letter() != '\n' && letter() != '\r');
    if (!in_comment && letter() != ' ' && (letter() < '\t' || letter() > '\r')) break;
  }
  std::size_t value = 0;
  for (; letter() >= '0' && letter() <= '9' && value <= INT32_MAX; ++offset) {
    value = value * 10 + static_cast<std::size_t>(letter() - '0');
  }
  if (value == 0 || value > INT32_MAX) file.damaged("its header has a bad number");
  return value;
}

inline header read_header(std::span<const std::byte> bytes) {
  const image_bytes file{bytes, "PNM"};
  std::size_t offset = 2;
  const std::size_t width = read_number(file, offset);
  const std::size_t height = read_number(file, offset);
  const std::size_t largest = read_number(file, offset);
  if (largest > 0xFFFF) file.damaged("its values have over 16 bits");
  return {{width, height}, plain_order(file.u8(1) == '5' ? 1 : 3), largest, offset + 1};
}

/// A view into `bytes` where they need no scaling, otherwise into `scratch`.
inline decoded_region decode(std::span<const std::byte> bytes, std::uint16_t max_value,
                             image& scratch) {
  const header head = read_header(bytes);
  const std::size_t count = head.size.area() * channel_count(head.order);
  const bool wide = head.largest > 0xFF;
  const auto stored = image_bytes{bytes, "PNM"}.slice(
      head.pixels_at, checked_product({count, wide ? 2U : 1U}, "the PNM"));
  const auto* in = reinterpret_cast<const std::uint8_t*>(stored.data());
  if (head.largest == 0xFF) return {{in, head.size, head.order}};

  const std::size_t white = head.is_16_bit() ? max_value : head.largest;
  std::size_t peak = 0;
  std::uint8_t* out = scratch.reset(head.size, head.order).data();
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t value = wide ? in[2 * i] * 256U + in[2 * i + 1] : in[i];
    out[i] = static_cast<std::uint8_t>((std::min(value, white) * 255 + white / 2) / white);
    peak = std::max(peak, value);
  }
  return {.pixels = scratch, .peak = static_cast<std::uint16_t>(head.is_16_bit() ? peak : 0)};
}

}  // namespace millrace::inline v1::detail::pnm

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_PNM_HPP
