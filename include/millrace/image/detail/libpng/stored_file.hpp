// A PNG as libpng is shown it: inflated already, and cut down to the pixels that a crop depends on.
// libpng's own zlib takes twice as long as ISA-L, but merely copies deflate's stored blocks.
#ifndef MILLRACE_IMAGE_DETAIL_LIBPNG_STORED_FILE_HPP
#define MILLRACE_IMAGE_DETAIL_LIBPNG_STORED_FILE_HPP

#if !__has_include(<png.h>)
#error "MILLRACE_WITH_PNG needs libpng (Debian: libpng-dev)"
#endif

#include <png.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/detail/libpng/inflater.hpp"

namespace millrace::inline v1::detail::png {

/// The file of the top left `shown` pixels, made as it is read. A filter looks only up and to the
/// left, so those decode as in the whole image. An interlaced image must be shown whole.
class stored_file {
 public:
  stored_file(const parts& file, image_size shown)
      : source_{file},
        row_bytes_{filtered_bytes(file, {file.size.width, 1})},
        kept_bytes_{filtered_bytes(file, {shown.width, 1})},
        bytes_left_{file.is_interlaced ? interlaced_bytes(file) : filtered_bytes(file, shown)} {
    // With nothing to cut, all is one long row.
    if (shown.width == file.size.width) row_bytes_ = kept_bytes_ = bytes_left_;
    file.put_start(made_, shown);
    put_chunk(made_, "IDAT", bytes_of_text("\x78\x01"));  // zlib's header.
  }

  void read(std::span<std::byte> into) {
    while (!into.empty()) {
      if (taken_ == made_.size()) make_chunk();
      const std::size_t count = std::min(into.size(), made_.size() - taken_);
      std::copy_n(&made_[taken_], count, into.begin());
      taken_ += count;
      into = into.subspan(count);
    }
  }

  /// After the image's last row, checks the rest of the file.
  void finish() { source_.finish(); }

 private:
  /// Each row starts with the number of its filter.
  static std::size_t filtered_bytes(const parts& file, image_size size) noexcept {
    if (size.empty()) return 0;
    return size.height * (1 + ceil_div(size.width * file.samples() * file.depth, 8));
  }

  static std::size_t interlaced_bytes(const parts& file) noexcept {
    const auto width = static_cast<int>(file.size.width);
    const auto height = static_cast<int>(file.size.height);
    std::size_t sum = 0;
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; ++pass) {
      sum += filtered_bytes(file, {static_cast<std::size_t>(PNG_PASS_COLS(width, pass)),
                                   static_cast<std::size_t>(PNG_PASS_ROWS(height, pass))});
    }
    return sum;
  }

  /// An IDAT of one stored block. The last one ends the zlib stream.
  void make_chunk() {
    if (bytes_left_ == 0) damaged("libpng reads past its pixels");
    const std::size_t count = std::min<std::size_t>(bytes_left_, UINT16_MAX);
    bytes_left_ -= count;
    const bool is_last = bytes_left_ == 0;
    made_.clear();
    taken_ = 0;
    put_chunk_start(made_, "IDAT", 5 + count + (is_last ? 4 : 0));
    put_little_endian(made_, 1, {is_last ? 1U : 0U});
    put_little_endian(made_, 2, {count, ~count});
    put_filtered(count);
    if (is_last) put_u32(made_, adler_);
    put_u32(made_, 0);
  }

  void put_filtered(std::size_t count) {
    while (count != 0) {
      if (column_ == kept_bytes_) {
        source_.skip(row_bytes_ - kept_bytes_);
        column_ = 0;
      }
      const auto piece = source_.next(std::min(count, kept_bytes_ - column_));
      adler_ =
          isal_adler32(adler_, reinterpret_cast<const unsigned char*>(piece.data()), piece.size());
      made_.insert(made_.end(), piece.begin(), piece.end());
      column_ += piece.size();
      count -= piece.size();
    }
  }

  inflater source_;
  std::size_t row_bytes_;   // Of a row in the source,
  std::size_t kept_bytes_;  // of which so many are shown,
  std::size_t column_ = 0;  // and so many have been.
  std::size_t bytes_left_;
  std::uint32_t adler_ = 1;
  std::vector<std::byte> made_;
  std::size_t taken_ = 0;
};

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_LIBPNG_STORED_FILE_HPP
