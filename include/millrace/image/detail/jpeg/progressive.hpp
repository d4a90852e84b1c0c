// Reads the four kinds of progressive scan (ITU-T T.81, G.1.2). Each adds to blocks that earlier
// scans have begun.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_PROGRESSIVE_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_PROGRESSIVE_HPP

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "millrace/image/detail/jpeg/stretch.hpp"

namespace millrace::inline v1::detail::jpeg {

/// The places of a block's zeros, in order.
class zero_list {
 public:
  /// `zeros` has a bit for each.
  [[gnu::always_inline]] explicit zero_list(std::uint64_t zeros) noexcept {
    // For each byte, the places of its bits.
    static constexpr auto in_byte = [] {
      std::array<std::uint64_t, 256> lists{};
      for (unsigned byte = 0; byte < lists.size(); ++byte) {
        for (unsigned bit = 8; bit-- > 0;) {
          if ((byte >> bit & 1U) != 0) lists[byte] = lists[byte] << 8U | bit;
        }
      }
      return lists;
    }();
#pragma GCC unroll 8
    for (std::uint64_t first = 0; first < block_values; first += 8) {
      const std::uint64_t byte = zeros >> first & 0xFFU;
      store_unaligned(&places_[size_], in_byte[byte] + first * 0x0101010101010101);
      size_ += static_cast<unsigned>(std::popcount(byte));
    }
  }

  [[nodiscard]] unsigned size() const noexcept { return size_; }
  [[nodiscard]] unsigned operator[](unsigned index) const noexcept { return places_[index]; }

 private:
  std::array<std::uint8_t, block_values + 8> places_;
  unsigned size_ = 0;
};

/// One AC scan, from one block to the next.
struct ac_reader {
  const huffman_code& code;
  const scan_window& window;
  unsigned first;
  unsigned last;
  unsigned low_bit;
  bit_reader reader;
  unsigned empty_blocks;  ///< This many more get no new coefficient.

  /// If `symbol` ends the block, notes how many blocks after it are empty too.
  [[gnu::always_inline]] bool ends_block(unsigned symbol) noexcept {
    if ((symbol & 15U) != 0 || symbol == 0xF0) [[likely]]
      return false;
    const unsigned size = symbol >> 4U;
    empty_blocks = (1U << size) + static_cast<unsigned>(reader.take(size)) - 1;
    return true;
  }

  /// Returns a bit for each coefficient that it has set.
  [[gnu::always_inline]] std::uint64_t read_first(std::int16_t* values) {
    std::uint64_t nonzero = 0;
    if (empty_blocks != 0) return --empty_blocks, nonzero;
    for (unsigned place = first; place <= last; ++place) {
      reader.refill();
      const unsigned symbol = code.take(reader);
      if (ends_block(symbol)) break;
      place += symbol >> 4U;
      if (symbol == 0xF0) continue;
      if (place > last) window.refuse_code_at(reader);
      const auto value =
          static_cast<std::int16_t>(reader.take_signed(symbol & 15U) * (1 << low_bit));
      values[place] = value;
      nonzero |= std::uint64_t{value != 0} << place;
    }
    return nonzero;
  }

  /// Each symbol counts zeros up to a new coefficient, and a bit follows it for each older one
  /// that it passes. Those bits are gathered, and applied last. Returns the new coefficients.
  [[gnu::always_inline]] std::uint64_t read_finer(std::int16_t* values, std::uint64_t nonzero,
                                                  bool keep) {
    const std::uint64_t covered = (~std::uint64_t{0} >> (63 - last + first)) << first;
    const std::uint64_t older = nonzero & covered;
    const auto count = static_cast<unsigned>(std::popcount(older));
    std::uint64_t corrections = 0;
    unsigned gathered = 0;
    const auto gather_up_to = [&](unsigned total) __attribute__((always_inline)) {
      if (total - gathered > 24) [[unlikely]] {
        corrections = corrections << 24U | reader.take(24);
        gathered += 24;
        reader.refill();
      }
      corrections = corrections << (total - gathered) | reader.take(total - gathered);
      gathered = total;
    };

    std::uint64_t added = 0;
    if (empty_blocks != 0) {
      --empty_blocks;
      reader.refill();
    } else {
      const zero_list zeros{covered & ~older};
      for (unsigned passed = 0, place = 0; place != last; ++passed) {
        reader.refill();
        const unsigned symbol = code.take(reader);
        if (ends_block(symbol)) break;
        const unsigned size = symbol & 15U;
        passed += symbol >> 4U;
        if (size > 1 || passed >= zeros.size()) window.refuse_code_at(reader);
        place = zeros[passed];
        values[place] = static_cast<std::int16_t>((2 * reader.take(size) - size) << low_bit);
        added |= std::uint64_t{size} << place;
        gather_up_to(place - first - passed);
      }
    }
    gather_up_to(count);
    if (keep && corrections != 0) correct(values, older, corrections << (64 - count));
    return added;
  }

  /// Moves each coefficient in `older` away from 0 if its bit is set. The first is the highest.
  [[gnu::always_inline]] void correct(std::int16_t* values, std::uint64_t older,
                                      std::uint64_t bits) const noexcept {
    for (; bits != 0; bits <<= 1U, older &= older - 1) {
      std::int16_t& value = values[std::countr_zero(older)];
      const int step = static_cast<int>(bits >> 63U) << low_bit;
      const int sign = value >> 15;
      value = static_cast<std::int16_t>(value + (step ^ sign) - sign);
    }
  }
};

template <scan_kind Kind>
[[gnu::always_inline]] inline void read_ac(const stretch& work, scan_cursor& cursor) {
  const block_plane& plane = work.planes[work.pass.part_list[0].component];
  std::uint64_t* const nonzero = plane.nonzero + work.row * plane.pitch;
  ac_reader blocks{*work.codes[0].ac,
                   cursor.window,
                   work.pass.first,
                   work.pass.last,
                   work.pass.low_bit,
                   cursor.reader,
                   0};
  for (std::size_t column = work.columns.begin; column < work.columns.end; ++column) {
    cursor.begin_mcu(blocks.reader);
    cursor.window.make_room(blocks.reader);
    blocks.empty_blocks = cursor.carried[0];
    std::int16_t* const values = plane.block(column, work.row);
    nonzero[column] |= Kind == scan_kind::first_ac ? blocks.read_first(values)
                                                   : blocks.read_finer(values, nonzero[column],
                                                                       work.keep && plane.needs_ac);
    cursor.carried[0] = static_cast<std::uint16_t>(blocks.empty_blocks);
  }
  cursor.reader = blocks.reader;
}

[[gnu::always_inline]] inline void read_dc(const stretch& work, scan_cursor& cursor) {
  bit_reader reader = cursor.reader;
  const auto next_bits = [&](std::size_t part) __attribute__((always_inline))->std::uint64_t {
    if (work.pass.kind == scan_kind::first_dc) {
      return take_dc(*work.codes[part].dc, cursor.window, reader, cursor.carried[part]);
    }
    cursor.window.make_room(reader);
    reader.refill();
    return reader.take(1);
  };
  for (std::size_t column = work.columns.begin; column < work.columns.end; ++column) {
    cursor.begin_mcu(reader);
    for (std::size_t i = 0; i < work.pass.part_count; ++i) {
      const auto [across, down] = work.pass.part_list[i].blocks;
      const block_plane& plane = work.planes[work.pass.part_list[i].component];
      for (std::size_t y = work.row * down; y < (work.row + 1) * down; ++y) {
        for (std::size_t x = column * across; x < (column + 1) * across; ++x) {
          std::int16_t& value = *plane.block(x, y);
          value = static_cast<std::int16_t>(
              value | static_cast<std::int16_t>(next_bits(i) << work.pass.low_bit));
        }
      }
    }
  }
  cursor.reader = reader;
}

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_PROGRESSIVE_HPP
