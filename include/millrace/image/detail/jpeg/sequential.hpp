// Reads the blocks of a sequential scan (ITU-T T.81, F.2.2), from one stream or from two.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_SEQUENTIAL_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_SEQUENTIAL_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "millrace/image/detail/jpeg/stretch.hpp"

namespace millrace::inline v1::detail::jpeg {

/// In pieces, since a compiler turns one call for all into an instruction that is slow to start.
[[gnu::always_inline]] inline void clear_block(std::int16_t* values) noexcept {
#pragma GCC unroll 4
  for (std::size_t i = 0; i < block_values; i += 16) std::memset(values + i, 0, 32);
}

/// With two `Streams`, `lower` reads the same columns of the next row.
template <std::size_t Streams>
[[gnu::always_inline]] inline void read_sequential(const stretch& work, scan_cursor& upper,
                                                   scan_cursor& lower) {
  bit_reader first = upper.reader;
  bit_reader second = lower.reader;
  for (std::size_t column = work.columns.begin; column < work.columns.end; ++column) {
    upper.begin_mcu(first);
    if constexpr (Streams == 2) lower.begin_mcu(second);
    for (std::size_t i = 0; i < work.pass.part_count; ++i) {
      const auto [across, down] = work.pass.part_list[i].blocks;
      const block_plane& plane = work.planes[work.pass.part_list[i].component];
      const part_codes& codes = work.codes[i];
      const bool keep_ac = work.keep && plane.needs_ac;
      const auto start = [&](scan_cursor & cursor, bit_reader & reader, std::int16_t * values)
          __attribute__((always_inline)) {
        const std::uint16_t dc = take_dc(*codes.dc, cursor.window, reader, cursor.carried[i]);
        if (keep_ac) clear_block(values);
        if (work.keep) values[0] = static_cast<std::int16_t>(dc);
        return open_block{reader, values};
      };
      for (std::size_t y = work.row * down; y < (work.row + 1) * down; ++y) {
        for (std::size_t x = column * across; x < (column + 1) * across; ++x) {
          const open_block above = start(upper, first, plane.block(x, y));
          if constexpr (Streams == 1) {
            keep_ac ? codes.block->read<true>(above) : codes.block->read<false>(above);
          } else {
            const open_block below = start(lower, second, plane.block(x, y + down));
            keep_ac ? codes.block->read<true>(above, below)
                    : codes.block->read<false>(above, below);
          }
        }
      }
    }
  }
  upper.reader = first;
  if constexpr (Streams == 2) lower.reader = second;
}

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_SEQUENTIAL_HPP
