// Register and cache blocking of one group's weight matrix.
#ifndef MILLRACE_CONV_DETAIL_BLOCKING_HPP
#define MILLRACE_CONV_DETAIL_BLOCKING_HPP

#include <algorithm>
#include <cstddef>
#include <vector>

#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/row_bands.hpp"
#include "millrace/conv/detail/tiling.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/machine.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

struct target_facts {
  std::size_t lanes;
  std::size_t registers;
  cache_sizes caches = {};
  bool line_loads_keep_up = false;

  /// Whether a vector fills a cache line, as with AVX-512.
  [[nodiscard]] constexpr bool is_wide() const noexcept {
    return lanes * sizeof(float) == cache_line;
  }
};

/// A microkernel's accumulators, `rows` by `vectors`. `tile_vectors` is the widest pixel tile.
struct register_tile {
  std::size_t rows;
  std::size_t vectors;
  std::size_t tile_vectors;
  bool matches_rows = false;  ///< Rows are paired by the columns that they have in common.
};

/// Each loaded vector feeds every row, so a squarish tile needs the fewest loads.
constexpr register_tile dense_tile(const target_facts& target) noexcept {
  if (target.registers < 32) return {4, 3, 7};
  return {6, 4, target.is_wide() ? 4U : 8U};
}

/// The remainder rows that the dense kernel takes in pairs, since a full tile would be part idle.
constexpr std::size_t rows_in_pairs(std::size_t rows, const register_tile& tile) noexcept {
  const std::size_t left = rows % tile.rows;
  return left + 2 <= tile.rows ? left : 0;
}

/// The second row hides the latency of the first, and shares some of its loads where a register is
/// left for them. A wider tile would spread each weight over more work, but leave room in L1 for
/// fewer columns.
constexpr register_tile sparse_tile(const target_facts& target) noexcept {
  const std::size_t vectors = target.is_wide() ? 5 : 7;
  return {2, vectors, vectors, target.registers >= 32};
}

/// Rows are paired within runs of this many. Bands hold whole runs, so threads change no sum.
inline constexpr std::size_t matched_rows = 64;

/// A block of weight columns (the K dimension). Its inputs for one tile are packed (im2col) into an
/// aligned panel that stays in L1 for all rows. The panel runs over channels first, then taps.
struct column_block {
  index_range channels;
  index_range taps;

  [[nodiscard]] std::size_t size() const noexcept { return channels.count * taps.count; }

  /// Calls `visit` with the index in a row of OIHW weights of each column, in the panel's order.
  template <class Visit>
  void for_each_column(std::size_t taps_per_channel, const Visit& visit) const {
    for (std::size_t tap = taps.first; tap < taps.end(); ++tap) {
      for (std::size_t channel = channels.first; channel < channels.end(); ++channel) {
        visit(channel * taps_per_channel + tap);
      }
    }
  }
};

/// Offsets into a panel have 16 bits. A panel may exceed this size by a quarter.
inline constexpr std::size_t max_panel_bytes = std::size_t{1} << 17U;

/// Cuts the weights into column blocks and row bands, whatever the size of the input.
struct blocking : row_bands {
  // Partial sums stay in L2 between blocks. More rows would evict them; fewer would repack more.
  blocking(const layer_geometry& layer, const register_tile& tile, const target_facts& target,
           std::size_t threads)
      : row_bands{layer.rows, tile.matches_rows ? matched_rows : tile.rows,
                  target.caches.l2 / 4 / (tile.tile_vectors * target.lanes * sizeof(float)),
                  threads},
        tile_vectors{tile.tile_vectors},
        pitch{tile.tile_vectors * target.lanes} {
    // The rest of L1 is for the weights and sums that stream past.
    const std::size_t panel_bytes = std::min(target.caches.l1 / 8 * 7, max_panel_bytes);
    cut_columns(layer, std::max<std::size_t>(panel_bytes / (pitch * sizeof(float)), min_channels));
  }

  /// The panel ends with a column of zeros, at this offset.
  [[nodiscard]] std::size_t zero_column() const noexcept { return blocks.front().size() * pitch; }
  [[nodiscard]] std::size_t panel_floats() const noexcept { return zero_column() + pitch; }
  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return panel_floats() + bands_at_once * band_rows * pitch;
  }

  std::size_t tile_vectors;
  std::size_t pitch;  ///< Floats from one column of the panel, or one row of sums, to the next.
  std::vector<column_block> blocks;  ///< The first is the largest.

 private:
  // Packing computes a mask for each tap, which a few channels amortise.
  static constexpr std::size_t min_channels = 4;

  void cut_columns(const layer_geometry& layer, std::size_t max_columns) {
    // A slightly oversized panel costs less than spilling partial sums for a second block.
    if (layer.columns() <= max_columns + max_columns / 4)
      max_columns = std::max(layer.columns(), min_channels);
    const std::size_t channel_parts =
        ceil_div(layer.channels, std::max(max_columns / layer.taps(), min_channels));
    const std::size_t tap_parts =
        ceil_div(layer.taps(), max_columns / ceil_div(layer.channels, channel_parts));
    for (std::size_t i = 0; i < channel_parts * tap_parts; ++i) {
      blocks.push_back({even_part(layer.channels, channel_parts, i / tap_parts),
                        even_part(layer.taps(), tap_parts, i % tap_parts)});
    }
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_BLOCKING_HPP
