// The structure of a PNG file: the checks that stb leaves out, and a plain writer.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_PNG_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_PNG_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/crc32.hpp"
#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/detail/orientation.hpp"

namespace millrace::inline v1::detail::png {

inline constexpr std::string_view signature = "\x89PNG\r\n\x1A\n";

struct chunk {
  std::span<const std::byte> checked;  ///< Its name and its data.
  std::uint32_t crc = 0;

  [[nodiscard]] bool is(std::string_view name) const { return has_text_at(checked, 0, name); }
  [[nodiscard]] std::span<const std::byte> data() const { return checked.subspan(4); }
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

inline image_info read_header(std::span<const std::byte> bytes) {
  image_info info;
  for_each_chunk(bytes, [&](const chunk& next) {
    const image_bytes fields{next.data(), "PNG"};
    if (next.is("IHDR") && info.size.empty()) {
      if (crc32(next.checked) != next.crc) fields.damaged("its header fails its checksum");
      info.size = {fields.u32(0), fields.u32(4)};
      if (info.size.empty()) fields.damaged("its width or height is 0");
    }
    if (next.is("eXIf")) info.orientation = exif_orientation(next.data());
  });
  if (info.size.empty()) image_bytes{bytes, "PNG"}.damaged("it has no header");
  return info;
}

inline void check_checksums(std::span<const std::byte> bytes) {
  for_each_chunk(bytes, [&](const chunk& next) {
    if (crc32(next.checked) == next.crc) return;
    image_bytes{bytes, "PNG"}.damaged(concat(
        "the chunk at byte ", next.checked.data() - 4 - bytes.data(), " fails its checksum"));
  });
}

/// Apple's variant, whose pixels are blue first and multiplied by their alpha.
inline bool is_cgbi(std::span<const std::byte> bytes) noexcept {
  return has_text_at(bytes, signature.size() + 4, "CgBI");
}

inline void unpremultiply(std::span<std::uint8_t> pixels) noexcept {
  for (std::size_t pixel = 0; pixel < pixels.size(); pixel += 4) {
    const int alpha = pixels[pixel + 3];
    if (alpha == 0) continue;
    for (std::uint8_t& value : pixels.subspan(pixel, 3)) {
      value = static_cast<std::uint8_t>(std::min(255, (value * 255 + alpha / 2) / alpha));
    }
  }
}

/// Builds an uncompressed PNG: a zlib stream of stored blocks, each in a chunk of its own.
class encoder {
 public:
  /// `pixels` are grey or RGB.
  static std::vector<std::byte> encode(const image_view& pixels) {
    encoder png;
    png.put(std::as_bytes(std::span{signature}));
    png.put_chunk("IHDR", [&] {
      png.put_u32(pixels.width());
      png.put_u32(pixels.height());
      png.put({8, pixels.channels() == 1 ? 0U : 2U, 0, 0, 0});
    });
    png.put_chunk("IDAT", [&] { png.put({0x78, 0x01}); });
    for (std::size_t y = 0; y < pixels.height(); ++y) {
      constexpr std::byte no_filter{0};
      png.put_chunk("IDAT", [&] {
        png.put_stored({&no_filter, 1});
        png.put_stored(std::as_bytes(pixels.row(y)));
      });
    }
    png.put_chunk("IDAT", [&] {
      png.put({1, 0, 0, 0xFF, 0xFF});  // An empty block, marked as the last.
      png.put_u32(png.adler_high_ << 16U | png.adler_low_);
    });
    png.put_chunk("IEND", [] {});
    return std::move(png.file_);
  }

 private:
  void put(std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) file_.push_back(byte);
  }
  void put(std::initializer_list<std::size_t> low_bytes) {
    for (const std::size_t value : low_bytes) file_.push_back(static_cast<std::byte>(value));
  }
  void put_u32(std::size_t value) { put({value >> 24U, value >> 16U, value >> 8U, value}); }

  template <class PutData>
  void put_chunk(std::string_view name, const PutData& put_data) {
    put_u32(0);
    const std::size_t start = file_.size();
    put(std::as_bytes(std::span{name}));
    put_data();
    const auto length = static_cast<std::uint32_t>(file_.size() - start - name.size());
    store_unaligned(&file_[start - 4], __builtin_bswap32(length));
    put_u32(crc32(std::span{file_}.subspan(start)));
  }

  void put_stored(std::span<const std::byte> bytes) {
    constexpr std::size_t adler_modulus = 65521;
    for (const std::byte byte : bytes) {
      adler_low_ = (adler_low_ + std::to_integer<std::size_t>(byte)) % adler_modulus;
      adler_high_ = (adler_high_ + adler_low_) % adler_modulus;
    }
    while (!bytes.empty()) {
      const std::size_t count = std::min<std::size_t>(bytes.size(), 0xFFFF);
      put({0, count, count >> 8U, ~count, ~count >> 8U});
      put(bytes.first(count));
      bytes = bytes.subspan(count);
    }
  }

  std::vector<std::byte> file_;
  std::size_t adler_low_ = 1;
  std::size_t adler_high_ = 0;
};

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_PNG_HPP
