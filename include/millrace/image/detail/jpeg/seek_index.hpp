// Where MCUs start in a JPEG's scans, so that a crop need not be read up to. docs/format.md is the
// specification.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_SEEK_INDEX_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_SEEK_INDEX_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/wide_hash.hpp"
#include "millrace/image/detail/jpeg/frame.hpp"
#include "millrace/image/detail/jpeg/scan_cursor.hpp"

namespace millrace::inline v1::detail::jpeg {

/// The index has a stop at the start of each row of each scan, and then every `stride` of the
/// frame's MCUs.
class index_layout {
 public:
  /// A checksum, and the stride.
  static constexpr std::size_t header_bytes = 12;

  index_layout(const frame& image, std::size_t stride) noexcept
      : stride_{stride}, stops_{ceil_div(image.mcus.width, stride)} {}

  /// The densest layout that adds under 2% to the file. If there is none, the sparsest is still
  /// worth up to a tenth, which progressive files need for their many scans.
  static std::optional<index_layout> for_file(const frame& image) noexcept {
    constexpr std::size_t fewest_mcus = 64;
    constexpr std::size_t overhead = header_bytes + 8;  // With its entry in a .mill file's table.
    const std::size_t file_bytes = image.file.size();
    const std::size_t per_stop = index_layout{image, image.mcus.width}.size(image) - header_bytes;
    if (image.mcus.area() < fewest_mcus || per_stop > file_bytes / 10 ||
        file_bytes > UINT32_MAX / 8) {
      return std::nullopt;
    }
    const std::size_t budget = std::max(file_bytes / 51, overhead + per_stop) - overhead;
    return index_layout{image, ceil_div(image.mcus.width, budget / per_stop)};
  }

  [[nodiscard]] std::size_t stride() const noexcept { return stride_; }
  [[nodiscard]] std::size_t stops() const noexcept { return stops_; }

  static std::size_t carried_count(const scan& pass) noexcept {
    return pass.kind == scan_kind::finer_dc ? 0 : pass.part_count;
  }

  static std::size_t stop_bytes(const scan& pass) noexcept { return 4 + 2 * carried_count(pass); }

  [[nodiscard]] std::size_t scan_bytes(const scan& pass) const noexcept {
    return pass.mcus.height * stops_ * stop_bytes(pass);
  }

  /// From the scan's first stop.
  [[nodiscard]] std::size_t offset_of(const scan& pass, std::size_t row,
                                      std::size_t stop) const noexcept {
    return (row * stops_ + stop) * stop_bytes(pass);
  }

  [[nodiscard]] std::size_t size(const frame& image) const noexcept {
    std::size_t bytes = header_bytes;
    for (const scan& pass : image.scans) bytes += scan_bytes(pass);
    return bytes;
  }

 private:
  std::size_t stride_;
  std::size_t stops_;
};

/// Binds an index to its file, so that it does no harm wherever else it ends up.
inline std::uint64_t index_checksum(std::span<const std::byte> index,
                                    std::span<const std::byte> file) noexcept {
  return hash(index.subspan(8), wide_hash(file).low).low;
}

/// Nothing unless `index` is whole, and was made for this very file.
inline std::optional<index_layout> layout_of(std::span<const std::byte> index,
                                             const frame& image) noexcept {
  if (index.size() < index_layout::header_bytes) return std::nullopt;
  const auto stride = load_unaligned<std::uint32_t>(&index[8]);
  if (stride == 0 || index_layout{image, stride}.size(image) != index.size() ||
      load_unaligned<std::uint64_t>(index.data()) != index_checksum(index, image.file)) {
    return std::nullopt;
  }
  return index_layout{image, stride};
}

inline void write_index_header(std::span<std::byte> index, const index_layout& layout,
                               const frame& image) noexcept {
  store_unaligned(&index[8], static_cast<std::uint32_t>(layout.stride()));
  store_unaligned(index.data(), index_checksum(index, image.file));
}

inline void write_stop(std::byte* stop, const scan& pass, const scan_cursor& cursor) {
  store_unaligned(stop, static_cast<std::uint32_t>(cursor.window.position_of(cursor.reader)));
  std::memcpy(stop + 4, cursor.carried.data(), 2 * index_layout::carried_count(pass));
}

inline void seek_to_stop(const std::byte* stop, const frame& image, const scan& pass,
                         std::size_t mcu, scan_cursor& cursor) {
  carried_values values{};
  std::memcpy(values.data(), stop + 4, 2 * index_layout::carried_count(pass));
  cursor.seek(image, pass, mcu, load_unaligned<std::uint32_t>(stop), values);
}

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_SEEK_INDEX_HPP
