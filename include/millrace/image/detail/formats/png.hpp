// The chunks of a PNG file.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_PNG_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_PNG_HPP

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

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

/// A CRC-32.
using checksum = std::uint32_t (*)(std::span<const std::byte>);

inline std::uint32_t own_checksum(std::span<const std::byte> bytes) { return crc32(bytes); }

struct chunk {
  std::span<const std::byte> checked;  ///< Its name and its data.
  std::uint32_t crc = 0;

  [[nodiscard]] bool is(std::string_view name) const { return has_text_at(checked, 0, name); }
  [[nodiscard]] std::span<const std::byte> data() const { return checked.subspan(4); }
  [[nodiscard]] bool is_sound(checksum sum = own_checksum) const { return sum(checked) == crc; }
  [[nodiscard]] bool is_critical() const { return (checked[0] & std::byte{0x20}) == std::byte{0}; }

  void check(std::span<const std::byte> file, checksum sum = own_checksum) const {
    if (is_sound(sum)) return;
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

inline bool is_16_bit(std::span<const std::byte> bytes) noexcept {
  return has_text_at(bytes, signature.size() + 4, "IHDR") && has_text_at(bytes, depth_at, "\x10");
}

/// Apple's variant, whose pixels are blue first and multiplied by their alpha.
inline bool is_cgbi(std::span<const std::byte> bytes) noexcept {
  return has_text_at(bytes, signature.size() + 4, "CgBI");
}

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_PNG_HPP
