// Masks: an index, such as a class, for each pixel.
#ifndef MILLRACE_IMAGE_MASK_HPP
#define MILLRACE_IMAGE_MASK_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/image/decoder.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1 {

/// Owns its indices, in rows with no gaps.
struct index_mask {
  image_size size = {};
  std::vector<std::uint16_t> values = {};
  std::size_t bits = 8;  ///< 16 if it came from 16-bit values. Otherwise all are under 256.

  /// What marks a pixel of no class unless you choose otherwise: 255, or 65535 with 16 bits.
  [[nodiscard]] std::uint16_t ignored() const noexcept { return bits == 16 ? 65535 : 255; }

  friend bool operator==(const index_mask&, const index_mask&) = default;
};

/// The numbers that a PNG or a TIFF holds, upright: a palette's indices, or grey levels of 1 to 16
/// bits, unscaled. Colours are refused, as they name no index. `into` keeps its memory. Of
/// `options`, `max_pixels` and `apply_orientation` count.
void decode_mask(std::span<const std::byte> bytes, index_mask& into,
                 const decode_options& options = {});

/// The same for a file, which any error names.
index_mask read_mask(const std::filesystem::path& path, const decode_options& options = {});

/// An uncompressed grey PNG of 8 or 16 bits, from which `decode_mask` gives `mask` back.
std::vector<std::byte> encode_mask(const index_mask& mask);

/// The same, compressed by stb_image_write: slower to write, and a fraction of the size.
std::vector<std::byte> compress_mask(const index_mask& mask);

}  // namespace millrace::inline v1

#endif  // MILLRACE_IMAGE_MASK_HPP
