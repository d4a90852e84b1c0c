// EXIF orientation: reading it, and turning stored pixels upright.
#ifndef MILLRACE_IMAGE_DETAIL_ORIENTATION_HPP
#define MILLRACE_IMAGE_DETAIL_ORIENTATION_HPP

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "millrace/core/detail/text.hpp"
#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/image.hpp"

namespace millrace::inline v1::detail {

/// The orientation in EXIF data, if they have one. Broken data have none, since the pixels are none
/// the worse for them.
inline std::optional<int> exif_orientation(std::span<const std::byte> tiff) {
  while (has_text_at(tiff, 0, {"Exif\0\0", 6})) tiff = tiff.subspan(6);
  constexpr std::size_t entry_bytes = 12;
  constexpr unsigned orientation_tag = 0x0112;
  constexpr unsigned long_type = 4;
  const bool little = has_text_at(tiff, 0, "II");
  if (tiff.size() < 8 || !(little || has_text_at(tiff, 0, "MM"))) return std::nullopt;
  const image_bytes exif{tiff, "EXIF data", little ? std::endian::little : std::endian::big};

  const std::size_t directory = exif.u32(4);
  if (directory + 2 > tiff.size()) return std::nullopt;
  const std::size_t end = std::min(tiff.size(), directory + 2 + exif.u16(directory) * entry_bytes);
  for (std::size_t entry = directory + 2; entry + entry_bytes <= end; entry += entry_bytes) {
    if (exif.u16(entry) != orientation_tag) continue;
    const auto code = exif.u16(entry + 2) == long_type ? exif.u32(entry + 8) : exif.u16(entry + 8);
    return code >= 1 && code <= 8 ? static_cast<int>(code) : 1;
  }
  return std::nullopt;
}

/// The orientation in an XMP packet, as an attribute or an element. EXIF's comes before it.
inline std::optional<int> xmp_orientation(std::string_view xmp) {
  constexpr std::string_view name = "tiff:Orientation";
  for (std::size_t at = xmp.find(name); at != std::string_view::npos; at = xmp.find(name, at + 1)) {
    for (const std::string_view opening : {"=\"", ">"}) {
      const std::string_view rest = xmp.substr(at + name.size());
      if (!rest.starts_with(opening)) continue;
      if (const auto code = parse_number<int>(rest.substr(opening.size(), 1)))
        return *code >= 1 && *code <= 8 ? *code : 1;
    }
  }
  return std::nullopt;
}

/// The way from stored pixels to upright ones: first swap the axes, then mirror them.
struct turn {
  bool transposed = false;
  bool mirrored_x = false;
  bool mirrored_y = false;

  static turn of(int code) noexcept {
    return {code >= 5 && code <= 8, code == 2 || code == 3 || code == 6 || code == 7,
            code == 3 || code == 4 || code == 7 || code == 8};
  }

  [[nodiscard]] bool any() const noexcept { return transposed || mirrored_x || mirrored_y; }

  [[nodiscard]] image_size upright(image_size stored) const noexcept {
    return transposed ? image_size{stored.height, stored.width} : stored;
  }

  /// Where a block of the upright image, whose size is `whole`, is stored.
  [[nodiscard]] rectangle stored(rectangle block, image_size whole) const noexcept {
    if (mirrored_x) block.left = whole.width - block.right();
    if (mirrored_y) block.top = whole.height - block.bottom();
    return transposed ? rectangle{block.top, block.left, block.height, block.width} : block;
  }
};

template <std::size_t Channels>
void copy_turned(const image_view& from, turn way, const mutable_image_view& to) {
  auto step_x = static_cast<std::ptrdiff_t>(Channels);
  auto step_y = static_cast<std::ptrdiff_t>(from.pitch());
  if (way.transposed) std::swap(step_x, step_y);
  if (way.mirrored_x) step_x = -step_x;
  if (way.mirrored_y) step_y = -step_y;
  const rectangle corner = way.stored({0, 0, 1, 1}, to.size());
  const std::uint8_t* first = from.at(corner.left, corner.top);

  // In strips, so that the rows being read stay in the cache while their columns are walked.
  const std::size_t strip = way.transposed ? 64 : to.width();
  for (std::size_t left = 0; left < to.width(); left += strip) {
    const std::size_t right = std::min(left + strip, to.width());
    for (std::size_t y = 0; y < to.height(); ++y) {
      const std::uint8_t* in = first + static_cast<std::ptrdiff_t>(y) * step_y;
      std::uint8_t* out = to.at(0, y);
      for (std::size_t x = left; x < right; ++x) {
        std::memcpy(out + x * Channels, in + static_cast<std::ptrdiff_t>(x) * step_x, Channels);
      }
    }
  }
}

inline image_view turn_upright(const image_view& from, turn way, image& scratch) {
  const mutable_image_view to = scratch.reset(way.upright(from.size()), from.order());
  switch (from.channels()) {
    case 1: copy_turned<1>(from, way, to); break;
    case 3: copy_turned<3>(from, way, to); break;
    default: copy_turned<4>(from, way, to);
  }
  return to;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_ORIENTATION_HPP
