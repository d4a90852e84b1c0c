// Tells an image file's format by its content, and reads numbers from it with bounds checked.
#ifndef MILLRACE_IMAGE_DETAIL_FORMATS_SNIFF_HPP
#define MILLRACE_IMAGE_DETAIL_FORMATS_SNIFF_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

inline bool has_text_at(std::span<const std::byte> bytes, std::size_t offset,
                        std::string_view text) noexcept {
  const std::string_view all{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  return offset <= all.size() && all.substr(offset).starts_with(text);
}

/// Untrusted bytes of one format. Reading past their end is an error.
class image_bytes {
 public:
  image_bytes(std::span<const std::byte> bytes, std::string_view format,
              std::endian order = std::endian::big) noexcept
      : bytes_{bytes}, format_{format}, order_{order} {}

  [[nodiscard]] std::span<const std::byte> slice(std::size_t offset, std::size_t count) const {
    if (offset > bytes_.size() || count > bytes_.size() - offset) cut_short();
    return bytes_.subspan(offset, count);
  }

  [[nodiscard]] std::uint32_t u8(std::size_t offset) const { return number(offset, 1); }
  [[nodiscard]] std::uint32_t u16(std::size_t offset) const { return number(offset, 2); }
  [[nodiscard]] std::uint32_t u32(std::size_t offset) const { return number(offset, 4); }

  [[noreturn]] void cut_short() const { fail(errc::corrupt, "the ", format_, " is cut short"); }
  [[noreturn]] void damaged(std::string_view cause) const {
    fail(errc::corrupt, "the ", format_, " is damaged: ", cause);
  }

 private:
  [[nodiscard]] std::uint32_t number(std::size_t offset, std::size_t width) const {
    const auto digits = slice(offset, width);
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < width; ++i) {
      const std::byte next = digits[order_ == std::endian::big ? i : width - 1 - i];
      value = value << 8U | std::to_integer<std::uint32_t>(next);
    }
    return value;
  }

  std::span<const std::byte> bytes_;
  std::string_view format_;
  std::endian order_;
};

/// Appends the low `width` bytes of each of `numbers`, the lowest first.
inline void put_little_endian(std::vector<std::byte>& file, std::size_t width,
                              std::initializer_list<std::size_t> numbers) {
  for (const std::size_t number : numbers) {
    for (std::size_t i = 0; i < width; ++i) file.push_back(static_cast<std::byte>(number >> 8 * i));
  }
}

/// Appends `bytes`, and zeros to make them at least `length`.
inline void put_bytes(std::vector<std::byte>& file, std::span<const std::byte> bytes,
                      std::size_t length = 0) {
  const std::size_t start = file.size();
  file.resize(start + std::max(bytes.size(), length));
  std::copy(bytes.begin(), bytes.end(), file.data() + start);
}

/// The formats that Millrace decodes, two of them opt-in, and all the rest.
enum class image_format { jpeg, png, bmp, gif, pnm, webp, tiff, other };

inline image_format sniff_format(std::span<const std::byte> bytes) noexcept {
  const auto starts = [&](std::string_view magic) { return has_text_at(bytes, 0, magic); };
  if (starts("\xFF\xD8\xFF")) return image_format::jpeg;
  if (starts("\x89PNG\r\n\x1A\n")) return image_format::png;
  if (starts("GIF87a") || starts("GIF89a")) return image_format::gif;
  // Two letters alone would match text. The size of a BMP's second header is a small number.
  if (starts("BM") && has_text_at(bytes, 15, {"\0\0\0", 3})) return image_format::bmp;
  if (starts("P5") || starts("P6")) return image_format::pnm;
  if (starts("RIFF") && has_text_at(bytes, 8, "WEBP")) return image_format::webp;
  if (starts({"II*\0", 4}) || starts({"MM\0*", 4}) || starts({"II+\0", 4}) ||
      starts({"MM\0+", 4})) {
    return image_format::tiff;
  }
  return image_format::other;
}

inline bool is_jpeg(std::span<const std::byte> bytes) noexcept {
  return sniff_format(bytes) == image_format::jpeg;
}

/// What a file is that needs more than stb, or nothing if that is unknown.
inline std::string_view foreign_format_name(std::span<const std::byte> bytes) {
  using namespace std::string_view_literals;
  struct signature {
    std::size_t offset;
    std::string_view magic;
    std::string_view name;
  };
  static constexpr auto signatures = std::to_array<signature>({
      {8, "WEBP", "a WebP image"},
      {4, "ftypavi", "an AVIF image"},
      {16, "avif", "an AVIF image"},
      {20, "avif", "an AVIF image"},
      {4, "ftyphe", "a HEIC image"},
      {4, "ftypmif1", "a HEIC image"},
      {4, "ftypmsf1", "a HEIC image"},
      {4, "ftyp", "an MP4 or QuickTime file"},
      {0, "II*\0"sv, "a TIFF image"},
      {0, "MM\0*"sv, "a TIFF image"},
      {0, "II+\0"sv, "a BigTIFF image"},
      {0, "MM\0+"sv, "a BigTIFF image"},
      {0, "\xFF\x0A", "a JPEG XL image"},
      {4, "JXL ", "a JPEG XL image"},
      {4, "jP  ", "a JPEG 2000 image"},
      {0, "\xFF\x4F\xFF\x51", "a JPEG 2000 image"},
      {0, "8BPS", "a Photoshop image"},
      {0, "v/1\x01", "an OpenEXR image"},
      {0, "#?RADIANCE", "a Radiance HDR image"},
      {128, "DICM", "a DICOM image"},
      {0, "P1", "a plain-text PBM image"},
      {0, "P2", "a plain-text PGM image"},
      {0, "P3", "a plain-text PPM image"},
      {0, "P4", "a PBM image"},
      {0, "\x93NUMPY", "a NumPy array, which only a raster can be (`rasters`)"},
      {0, "%PDF", "a PDF document"},
      {0, "PK\x03\x04", "a ZIP archive"},
      {0, "\x1F\x8B", "a gzip file"},
      {0, "version https://git-lfs", "a Git LFS pointer"},
  });
  for (const signature& known : signatures) {
    if (has_text_at(bytes, known.offset, known.magic)) return known.name;
  }

  std::string start;
  for (const std::byte byte : bytes.first(std::min<std::size_t>(bytes.size(), 512))) {
    const int letter = std::to_integer<int>(byte);
    if (letter < '\t') return {};
    start += static_cast<char>(std::tolower(letter));
  }
  const auto has = [&](std::string_view tag) { return start.find(tag) != std::string::npos; };
  if (has("<html") || has("<!doctype html") || has("<head") || has("<body")) return "an HTML page";
  return has("<svg") ? "an SVG drawing" : "text";
}

/// Throws an error that says what `bytes` really are.
[[noreturn]] inline void refuse_format(std::span<const std::byte> bytes) {
  if (bytes.empty()) fail(errc::corrupt, "the file is empty");
  const std::string_view name = foreign_format_name(bytes);
  if (const image_format format = sniff_format(bytes);
      format == image_format::webp || format == image_format::tiff) {
    fail(errc::unsupported, "the file is ", name, ", which Millrace decodes when built with ",
         format == image_format::webp ? "MILLRACE_WITH_WEBP and libwebp (-lwebp)"
                                      : "MILLRACE_WITH_TIFF and libtiff (-ltiff)");
  }
  fail(errc::unsupported, "the file is ", name.empty() ? "of an unknown format" : name,
       ", and Millrace decodes JPEG, PNG, BMP, GIF, binary PGM and PPM, and opt-in WebP and TIFF");
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_FORMATS_SNIFF_HPP
