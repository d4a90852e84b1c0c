// Some neighbouring MCUs of a scan: the unit of work of the Huffman readers.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_STRETCH_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_STRETCH_HPP

#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/image/detail/jpeg/band.hpp"
#include "millrace/image/detail/jpeg/block_code.hpp"
#include "millrace/image/detail/jpeg/scan_cursor.hpp"

namespace millrace::inline v1::detail::jpeg {

/// The codes of one `scan_part`.
struct part_codes {
  const huffman_code* dc = nullptr;
  const huffman_code* ac = nullptr;   ///< In a progressive scan.
  const block_code* block = nullptr;  ///< In a sequential one.
};

struct stretch {
  const scan& pass;
  const std::array<part_codes, max_components>& codes;
  const std::array<block_plane, max_components>& planes;
  std::size_t row = 0;  ///< Of the scan's MCUs, from the top of the band.
  extent columns;
  bool keep = false;  ///< If not, the blocks are only passed over.
};

/// A DC value is stored as its difference from the one before.
[[gnu::always_inline]] inline std::uint16_t take_dc(const huffman_code& code, scan_window& window,
                                                    bit_reader& reader, std::uint16_t& previous) {
  window.make_room(reader);
  reader.refill();
  const unsigned size = code.take(reader);
  return previous = static_cast<std::uint16_t>(previous + reader.take_signed(size));
}

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_STRETCH_HPP
