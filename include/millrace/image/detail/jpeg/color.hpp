// Joins rows of a JPEG's components into pixels.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_COLOR_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_COLOR_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "millrace/image/detail/jpeg/frame.hpp"
#include "millrace/image/detail/word_pairs.hpp"

#define MILLRACE_KERNELS "millrace/image/detail/jpeg/color_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail::jpeg {

/// Rows are read and written up to a multiple of this many pixels.
inline constexpr std::size_t row_multiple = 32;

/// Turns pixels of Adobe's inverted CMYK into RGB and an unused byte.
inline void cmyk_to_rgb(std::span<std::uint8_t> pixels) noexcept {
  for (std::size_t pixel = 0; pixel < pixels.size(); pixel += 4) {
    for (std::size_t ink = pixel; ink < pixel + 3; ++ink) {
      pixels[ink] = static_cast<std::uint8_t>((pixels[ink] * pixels[pixel + 3] + 127) / 255);
    }
  }
}

/// Writes grey, or RGB and an unused byte.
inline void join_components(color_space colors, std::span<const std::uint8_t* const> rows,
                            std::size_t count, std::uint8_t* out) {
  using enum color_space;
  if (colors == grey) {
    std::memcpy(out, rows[0], count);
    return;
  }
  const bool has_luma = colors == ycbcr || colors == ycck;
  if (has_luma)
    dispatch_narrow([&](auto target) { ycbcr_row_to_rgb(target, rows.data(), count, out); });
  const std::span pixels{out, 4 * count};
  if (colors == rgb) std::fill(pixels.begin(), pixels.end(), 255);
  if (colors == ycck) {
    for (std::uint8_t& level : pixels) level = static_cast<std::uint8_t>(255 - level);
  }
  for (std::size_t channel = has_luma ? 3 : 0; channel < rows.size(); ++channel) {
    for (std::size_t x = 0; x < count; ++x) pixels[4 * x + channel] = rows[channel][x];
  }
  if (rows.size() == 4) cmyk_to_rgb(pixels);
}

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_COLOR_HPP
