// Writing a PNG.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_PNG_WRITER_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_PNG_WRITER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/image/detail/formats/png.hpp"

namespace millrace::inline v1::detail::png {

/// Builds an uncompressed PNG: a zlib stream of stored blocks, each in a chunk of its own.
class encoder {
 public:
  /// `pixels` are grey or RGB.
  static std::vector<std::byte> encode(const image_view& pixels) { return encode(pixels, 1); }

  /// With a `level_bytes` of 2, each pair of grey pixels is one level, its high byte first.
  static std::vector<std::byte> encode(const image_view& pixels, std::size_t level_bytes) {
    encoder png;
    png.put(std::as_bytes(std::span{signature}));
    png.put_chunk("IHDR", [&] {
      png.put_u32(pixels.width() / level_bytes);
      png.put_u32(pixels.height());
      png.put({8 * level_bytes, pixels.channels() == 1 ? 0U : 2U, 0, 0, 0});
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

/// Rewrites the header of a PNG whose pixels have two bytes each.
inline void declare_16_bit_grey(std::span<std::byte> file) {
  file[depth_at] = std::byte{16};
  file[color_type_at] = std::byte{0};
  const auto name_and_data = file.subspan(signature.size() + 4, 4 + header_bytes);
  store_unaligned(name_and_data.data() + name_and_data.size(),
                  __builtin_bswap32(crc32(name_and_data)));
}

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_PNG_WRITER_HPP
