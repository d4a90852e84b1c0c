// The structure of a JPEG file, which every decoder checks in the same way.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_SEGMENTS_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_SEGMENTS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "millrace/image/decoder.hpp"
#include "millrace/image/detail/formats/sniff.hpp"
#include "millrace/image/detail/orientation.hpp"

namespace millrace::inline v1::detail::jpeg {

/// The second byte of a marker (ITU-T T.81, table B.1).
enum marker : unsigned {
  baseline_frame = 0xC0,
  progressive_frame = 0xC2,
  huffman_tables = 0xC4,
  reserved_frame = 0xC8,
  arithmetic_tables = 0xCC,
  last_frame = 0xCF,
  first_restart = 0xD0,
  last_restart = 0xD7,
  start_of_image = 0xD8,
  end_of_image = 0xD9,
  start_of_scan = 0xDA,
  quantization_tables = 0xDB,
  restart_interval = 0xDD,
  jfif_data = 0xE0,
  exif_data = 0xE1,
  adobe_data = 0xEE,
};

constexpr bool is_restart(unsigned code) noexcept {
  return code >= first_restart && code <= last_restart;
}

constexpr bool is_frame(unsigned code) noexcept {
  return code >= baseline_frame && code <= last_frame && code != huffman_tables &&
         code != reserved_frame && code != arithmetic_tables;
}

[[noreturn]] inline void damaged(std::string_view cause) { image_bytes{{}, "JPEG"}.damaged(cause); }

[[noreturn]] inline void refuse_short_scan() {
  fail(errc::corrupt, "the JPEG is cut short: a scan ends before its last block");
}

[[noreturn]] inline void refuse_missing_restart() {
  fail(errc::corrupt, "the JPEG is cut short or damaged: a restart marker is missing");
}

[[noreturn]] inline void refuse_bad_code() { damaged("it has a bad Huffman code"); }

[[noreturn]] inline void refuse_arithmetic() {
  fail(errc::unsupported, "the file is an arithmetic-coded JPEG, which only `decoder=turbo` reads");
}

/// Passes the zeros and ones that may follow a scan's last block, and refuses any other data.
/// Returns the offset of the next marker's code, or else the size of `rest`.
inline std::size_t skip_padding(std::span<const std::byte> rest) {
  for (std::size_t at = 0; at < rest.size(); ++at) {
    if (rest[at] == std::byte{0} || rest[at] == std::byte{0xFF}) continue;
    if (at > 0 && rest[at - 1] == std::byte{0xFF}) return at;
    damaged("a scan has data left over after its last block");
  }
  return rest.size();
}

struct segment {
  unsigned code = 0;
  std::span<const std::byte> bytes;  ///< From its two bytes of length on.

  [[nodiscard]] image_bytes fields() const noexcept { return {bytes, "JPEG"}; }
};

/// Walks the segments, over any junk between them.
class segment_reader {
 public:
  explicit segment_reader(std::span<const std::byte> bytes) noexcept : bytes_{bytes} {}

  /// Nothing at the end marker, or where the bytes end without one.
  std::optional<segment> next() {
    skip_to_marker();
    if (position_ == bytes_.size() || at(position_ + 1) == end_of_image) return std::nullopt;
    const image_bytes file{bytes_, "JPEG"};
    const segment found{at(position_ + 1), file.slice(position_ + 2, file.u16(position_ + 2))};
    if (found.bytes.size() < 2) damaged("a segment has an impossible length");
    position_ += 2 + found.bytes.size();
    return found;
  }

  /// Moves to the next segment, and returns what lay before it: after a scan's header, its data.
  std::span<const std::byte> skip_to_marker() noexcept {
    const std::size_t start = position_;
    while (position_ + 1 < bytes_.size()) {
      const void* found = std::memchr(&bytes_[position_], 0xFF, bytes_.size() - position_ - 1);
      if (found == nullptr) break;
      position_ = static_cast<std::size_t>(static_cast<const std::byte*>(found) - bytes_.data());
      const unsigned code = at(position_ + 1);
      if (code >= baseline_frame && code != 0xFF && code != start_of_image && !is_restart(code)) {
        return bytes_.subspan(start, position_ - start);
      }
      ++position_;
    }
    position_ = bytes_.size();
    return bytes_.subspan(start);
  }

  /// All that follows the last segment given.
  [[nodiscard]] std::span<const std::byte> rest() const noexcept {
    return bytes_.subspan(position_);
  }

  /// Once `next` has given nothing: whether the end marker was the reason.
  [[nodiscard]] bool found_end_marker() const noexcept { return position_ != bytes_.size(); }

 private:
  [[nodiscard]] unsigned at(std::size_t offset) const noexcept {
    return std::to_integer<unsigned>(bytes_[offset]);
  }

  std::span<const std::byte> bytes_;
  std::size_t position_ = 0;
};

struct header {
  image_info info;
  std::size_t components = 0;
  bool progressive = false;
  bool arithmetic = false;
  bool has_many_scans = false;
};

/// Refuses what no decoder reads.
inline header read_frame(const segment& frame) {
  const image_bytes fields = frame.fields();
  const auto refuse = [](const auto&... kind) {
    fail(errc::unsupported, "the file is a ", kind..., ", which Millrace does not decode");
  };
  if ((frame.code & 3U) == 3) refuse("lossless JPEG");
  if ((frame.code & 4U) != 0) refuse("hierarchical JPEG");
  if (fields.u8(2) != 8) refuse(fields.u8(2), "-bit JPEG");
  const header found{.info = {.size = {fields.u16(5), fields.u16(3)}},
                     .components = fields.u8(7),
                     .progressive = (frame.code & 3U) == 2,
                     .arithmetic = (frame.code & 8U) != 0};
  if (found.components != 1 && found.components != 3 && found.components != 4) {
    refuse("JPEG of ", found.components, " components");
  }
  if (found.info.size.empty()) damaged("its width or height is 0");
  return found;
}

inline header read_header(std::span<const std::byte> bytes) {
  using namespace std::string_view_literals;
  std::optional<header> found;
  std::optional<int> from_exif;
  std::optional<int> from_xmp;
  segment_reader segments{bytes};
  while (const auto next = segments.next()) {
    if (is_frame(next->code) && !found) found = read_frame(*next);
    if (next->code == exif_data && !from_exif && has_text_at(next->bytes, 2, "Exif\0\0"sv)) {
      from_exif = exif_orientation(next->bytes.subspan(2));
    }
    if (next->code == exif_data &&
        has_text_at(next->bytes, 2, "http://ns.adobe.com/xap/1.0/\0"sv)) {
      from_xmp = xmp_orientation(characters_of(next->bytes));
    }
    if (next->code != start_of_scan) continue;
    if (!found) damaged("it has no frame header");
    found->info.orientation = from_exif.value_or(from_xmp.value_or(1));

    found->has_many_scans = found->progressive || next->fields().u8(2) < found->components;
    return *found;
  }
  image_bytes{bytes, "JPEG"}.cut_short();
}

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_SEGMENTS_HPP
