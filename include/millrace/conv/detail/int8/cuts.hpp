// How an int8 layer is cut to fit a target, and the form in which that target multiplies bytes.
#ifndef MILLRACE_CONV_DETAIL_INT8_CUTS_HPP
#define MILLRACE_CONV_DETAIL_INT8_CUTS_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/conv/detail/int8/quant_params.hpp"
#include "millrace/conv/detail/row_bands.hpp"
#include "millrace/conv/plan.hpp"
#include "millrace/core/isa.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// The rows whose sums are worked out, and then delivered while they are in L1.
inline constexpr std::size_t rows_in_a_turn = 24;

/// The dense microkernel's sums are this many rows by `dense_vectors` vectors of int32.
inline constexpr std::size_t dense_byte_rows = 6;

constexpr std::size_t dense_vectors(const target_facts& target, bool dot_product) noexcept {
  // Without the dot product, NEON keeps each sum in two registers.
  return target.is_wide() || (target.registers >= 32 && dot_product) ? 4 : 2;
}

inline bool uses_dot_product(isa set) noexcept {
  return dot_products_allowed() && has_dot_product(set);
}

/// The columns that one lane of 32 bits holds: four bytes, or for want of a dot product two words.
constexpr std::size_t dense_depth(bool dot_product) noexcept { return dot_product ? 4 : 2; }

/// ARM's dot product takes signed inputs, and so do the sparse kernel's pairs.
constexpr bool takes_signed(isa set, bool dot_product, bool in_pairs) noexcept {
  return dot_product ? set == isa::neon : in_pairs;
}

/// The sum with which a row starts, so that the input's zero point counts for nothing. Sums may
/// wrap around on their way, and end right.
inline std::int32_t start_of(std::int64_t weights_total, bool signed_panel,
                             const quant_params& input) noexcept {
  return static_cast<std::int32_t>(weights_total * ((signed_panel ? 128 : 0) - input.zero_point));
}

/// Bytes make a panel so small that all its columns are packed at once, and no sum has to wait.
struct byte_cuts : row_bands {
  /// A step has as much to load from the weights for one vector as for two. More would leave AVX2
  /// short of registers, and put less of the panel in L1.
  static constexpr std::size_t tile_vectors = 2;

  byte_cuts(const layer_geometry& layer, kernel_kind kernel, isa set, const target_facts& target,
            bool has_dot, std::size_t threads)
      : row_bands{layer.rows, dense_byte_rows, layer.rows, threads},
        pitch{tile_vectors * target.lanes * sizeof(float)},
        column_bytes{std::min(pitch, cache_line)},
        dot_product{has_dot},
        signed_panel{takes_signed(set, has_dot, kernel == kernel_kind::sparse)},
        cells{kernel == kernel_kind::dense ? ceil_div(layer.columns(), dense_depth(has_dot)) : 0},
        mask_bytes{(layer.y.taps + layer.x.taps) * pitch},
        panel_bytes{round_up(layer.columns(), 4) * pitch} {}

  /// The sums of a turn, the cells, the panel and the masks, in that order.
  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return (rows_in_a_turn + cells) * pitch + (panel_bytes + mask_bytes) / sizeof(float);
  }

  /// From a column's first vector to its second.
  [[nodiscard]] std::size_t vector_step() const noexcept {
    return (column_bytes == pitch ? pitch : panel_bytes) / tile_vectors;
  }

  std::size_t pitch;  ///< The most pixels in a tile.
  /// Vectors that fill a cache line each have a panel of their own, or a tile of one vector would
  /// use only every other line of the caches.
  std::size_t column_bytes;
  bool dot_product;
  bool signed_panel;
  std::size_t cells;  ///< Of the dense kernel, for each pixel.
  std::size_t mask_bytes;
  std::size_t panel_bytes;
};

/// Takes as much of `weight` as a signed byte holds. One that had a zero point may need three goes.
inline std::int8_t take_byte(std::int16_t& weight) noexcept {
  const auto part = static_cast<std::int8_t>(std::clamp<std::int16_t>(weight, INT8_MIN, INT8_MAX));
  weight = static_cast<std::int16_t>(weight - part);
  return part;
}

/// A row of OIHW weights in the order of the panel's columns: channels first, then taps.
inline void in_panel_order(const std::int16_t* row, const layer_geometry& layer, std::int16_t* to) {
  const std::size_t taps = layer.taps();
  const std::size_t channels = layer.channels;
  if (taps == 1) return void(std::copy_n(row, channels, to));
  for (std::size_t tap = 0; tap < taps; ++tap) {
    for (std::size_t channel = 0; channel < channels; ++channel) *to++ = row[channel * taps + tap];
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_CUTS_HPP
