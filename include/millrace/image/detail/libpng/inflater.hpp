// The inflated bytes of a PNG's IDAT chunks, a piece at a time, through ISA-L.
#ifndef MILLRACE_IMAGE_DETAIL_LIBPNG_INFLATER_HPP
#define MILLRACE_IMAGE_DETAIL_LIBPNG_INFLATER_HPP

#if !__has_include(<isa-l/igzip_lib.h>)
#error "MILLRACE_WITH_PNG needs ISA-L (Debian: libisal-dev)"
#endif

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "millrace/image/detail/formats/png_parts.hpp"

namespace millrace::inline v1::detail::png {

/// Refers to the parts. It leaves out zlib's Adler-32, as stb does: the chunks have their CRCs.
class inflater {
 public:
  explicit inflater(const parts& file)
      : chunks_{file.deflated}, max_bytes_{max_inflated_bytes(file.deflated_bytes(), file.size)} {
    isal_inflate_init(&memory_->state);
    if (file.has_zlib_header) skip_zlib_header();
  }

  /// From 1 to `most` bytes, valid until the next call.
  std::span<const std::byte> next(std::size_t most) {
    while (ready_.empty()) {
      if (is_finished()) damaged("it has too little data for its pixels");
      inflate_piece();
    }
    const auto piece = ready_.first(std::min(most, ready_.size()));
    ready_ = ready_.subspan(piece.size());
    return piece;
  }

  void skip(std::size_t count) {
    while (count != 0) count -= next(count).size();
  }

  /// Checks whatever follows the pixels.
  void finish() {
    while (!is_finished()) {
      inflate_piece();
      if (inflated_ > max_bytes_) damaged("it holds more data than its pixels need");
    }
  }

 private:
  struct memory {
    inflate_state state;
    // ISA-L copies its 32 KiB of history after each piece. A crop inflates one piece too many.
    std::array<std::byte, std::size_t{256} << 10U> piece;
  };

  [[nodiscard]] bool is_finished() const noexcept {
    return memory_->state.block_state == ISAL_BLOCK_FINISH;
  }

  /// Returns false if no chunk has any byte left.
  bool find_input() noexcept {
    inflate_state& state = memory_->state;
    for (; state.avail_in == 0 && !chunks_.empty(); chunks_ = chunks_.subspan(1)) {
      // ISA-L only reads them.
      state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(chunks_[0].data()));
      state.avail_in = static_cast<std::uint32_t>(chunks_[0].size());
    }
    return state.avail_in != 0;
  }

  void skip_zlib_header() {
    unsigned header = 0;
    for (int byte = 0; byte < 2 && find_input(); ++byte, --memory_->state.avail_in) {
      header = header << 8U | *memory_->state.next_in++;
    }
    const bool is_deflate = (header >> 8U & 15U) == 8;
    const bool has_dictionary = (header & 32U) != 0;
    if (header % 31 != 0 || !is_deflate || has_dictionary) damaged("its zlib header is wrong");
  }

  void inflate_piece() {
    inflate_state& state = memory_->state;
    const bool has_input = find_input();
    state.next_out = reinterpret_cast<std::uint8_t*>(memory_->piece.data());
    state.avail_out = static_cast<std::uint32_t>(memory_->piece.size());
    if (isal_inflate(&state) != ISAL_DECOMP_OK) damaged("its compressed data are invalid");
    ready_ = std::span{memory_->piece}.first(memory_->piece.size() - state.avail_out);
    inflated_ += ready_.size();
    if (!has_input && ready_.empty() && !is_finished()) damaged("its compressed data end too soon");
  }

  std::unique_ptr<memory> memory_ = std::make_unique_for_overwrite<memory>();
  std::span<const std::span<const std::byte>> chunks_;  // Those not yet begun.
  std::span<const std::byte> ready_;
  std::size_t inflated_ = 0;
  std::size_t max_bytes_;
};

}  // namespace millrace::inline v1::detail::png

#endif  // MILLRACE_IMAGE_DETAIL_LIBPNG_INFLATER_HPP
