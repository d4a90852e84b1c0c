// A stretch of a scan's data, copied without the zeros that keep 0xFF from looking like a marker,
// so that the loops which read it need look for neither.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_SCAN_WINDOW_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_SCAN_WINDOW_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <span>

#include "millrace/image/detail/jpeg/bit_reader.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"

namespace millrace::inline v1::detail::jpeg {

/// Positions count bits from the start of the file.
class scan_window {
 public:
  /// Fills the window from `position` on, as far as the next marker.
  [[gnu::noinline]] bit_reader open(std::span<const std::byte> file, std::size_t position) {
    if (position / 8 > file.size()) refuse_short_scan();
    file_ = file;
    size_ = 0;
    anchor_count_ = 0;
    at_marker_ = !fill(position / 8);
    // Zeros are valid in any Huffman code, so a scan that ends early is reported as just that.
    if (at_marker_) std::fill_n(&bytes_[size_], margin + bit_reader::lookahead, std::byte{0});
    limit_ = &bytes_[at_marker_ ? size_ + 8 : size_ - margin];
    bit_reader reader{bytes_.data()};
    reader.refill();
    reader.drop(position % 8);
    return reader;
  }

  /// Call before each block. The window then holds the longest that a block can be.
  [[gnu::always_inline]] void make_room(bit_reader& reader) {
    if (reader.next() > limit_) [[unlikely]] {
      reader = open(file_, position_of(reader));
    }
  }

  /// Refuses a reader that has run past the end of the data.
  [[nodiscard, gnu::noinline]] std::size_t position_of(bit_reader reader) const {
    const std::size_t taken = reader.bits_taken_since(bytes_.data());
    if (taken > 8 * size_) refuse_short_scan();
    return 8 * offset_in_file(taken / 8) + taken % 8;
  }

  /// The offset in the file after the last byte of which a bit has been taken.
  [[nodiscard]] std::size_t end_of(bit_reader reader) const {
    const std::size_t used = ceil_div(reader.bits_taken_since(bytes_.data()), 8);
    if (used > size_) refuse_short_scan();
    return offset_in_file(used);
  }

  /// For a symbol that makes no sense, which may be one of the zeros after the end of the data.
  [[noreturn, gnu::cold]] void refuse_code_at(bit_reader reader) const {
    if (reader.bits_taken_since(bytes_.data()) > 8 * size_) refuse_short_scan();
    refuse_bad_code();
  }

 private:
  /// A larger window is moved less often, and copies more that a narrow crop never reads.
  static constexpr std::size_t capacity = 2048;
  /// 64 coefficients of 31 bits.
  static constexpr std::size_t margin = 248 + bit_reader::lookahead;

  /// Where the window and the file are in step again, after a byte was left out.
  struct anchor {
    std::size_t in_window;
    std::size_t in_file;
  };

  /// Returns false if the data ended before the window was full.
  bool fill(std::size_t offset) noexcept {
    for (;;) {
      anchors_[anchor_count_++] = {size_, offset};
      if (size_ == capacity || anchor_count_ == anchors_.size()) return true;
      const std::span rest =
          file_.subspan(offset, std::min(capacity - size_, file_.size() - offset));
      if (rest.empty()) return false;
      const auto* ff = static_cast<const std::byte*>(std::memchr(rest.data(), 0xFF, rest.size()));
      const auto plain = ff == nullptr ? rest.size() : static_cast<std::size_t>(ff - rest.data());
      std::memcpy(&bytes_[size_], rest.data(), plain);
      size_ += plain;
      offset += plain;
      if (ff == nullptr) return size_ == capacity;
      while (offset < file_.size() && file_[offset] == std::byte{0xFF}) ++offset;
      if (offset == file_.size() || file_[offset++] != std::byte{0}) return false;
      bytes_[size_++] = std::byte{0xFF};
    }
  }

  [[nodiscard]] std::size_t offset_in_file(std::size_t in_window) const noexcept {
    const anchor* last = &anchors_[anchor_count_ - 1];
    while (last->in_window > in_window) --last;
    return last->in_file + (in_window - last->in_window);
  }

  std::span<const std::byte> file_;
  const std::byte* limit_ = nullptr;
  std::size_t size_ = 0;
  bool at_marker_ = false;
  std::size_t anchor_count_ = 0;
  std::array<anchor, 2 * margin> anchors_;
  std::array<std::byte, capacity + margin + bit_reader::lookahead> bytes_;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_SCAN_WINDOW_HPP
