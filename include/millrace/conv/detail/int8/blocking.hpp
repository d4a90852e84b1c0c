// Block sizes of an int8 layer on one target, and helpers that its weight packings share. A layer
// is a GEMM: rows are output channels, and columns are (tap, input channel) pairs. The panel is the
// im2col buffer of one tile of output pixels.
#ifndef MILLRACE_CONV_DETAIL_INT8_BLOCKING_HPP
#define MILLRACE_CONV_DETAIL_INT8_BLOCKING_HPP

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

/// Output channels that are accumulated together, then requantised while they are still in L1.
inline constexpr std::size_t row_block = 24;

/// The dense microkernel's accumulators are this many rows by `dense_vectors` vectors of int32.
inline constexpr std::size_t dense_int8_rows = 6;

constexpr std::size_t dense_vectors(const target_facts& target, bool dot_product) noexcept {
  // Without the dot product, NEON keeps each sum in two registers.
  return target.is_wide() || (target.registers >= 32 && dot_product) ? 4 : 2;
}

inline bool uses_dot_product(isa set) noexcept {
  return dot_products_allowed() && has_dot_product(set);
}

/// The columns in a K group, which fills one 32-bit lane: four int8 with a dot-product instruction,
/// and two int16 without.
constexpr std::size_t vnni_granularity(bool dot_product) noexcept { return dot_product ? 4 : 2; }

/// Whether inputs are multiplied as int8, not uint8. ARM's `sdot` needs that, and so does the
/// sparse kernel's `pair_products`.
constexpr bool takes_signed(isa set, bool dot_product, bool in_pairs) noexcept {
  return dot_product ? set == isa::neon : in_pairs;
}

/// An accumulator's initial value, which cancels the input's zero point. Partial sums may wrap
/// around, but the final sum is exact.
inline std::int32_t zero_point_compensation(std::int64_t weight_sum, bool signed_panel,
                                            const quant_params& input) noexcept {
  return static_cast<std::int32_t>(weight_sum * ((signed_panel ? 128 : 0) - input.zero_point));
}

/// An int8 panel is small enough to hold all columns at once, so K is never split into blocks.
struct int8_blocking : row_bands {
  /// Two vectors share each load of weights. More would leave AVX2 short of registers, and put less
  /// of the panel in L1.
  static constexpr std::size_t tile_vectors = 2;

  /// The panel's column stride, in bytes. Where one vector fills a cache line, each of a tile's
  /// vectors has its own sub-panel; otherwise a one-vector tile would use only half the cache sets.
  static constexpr std::size_t column_bytes_of(std::size_t pixels) noexcept {
    return std::min(pixels, cache_line);
  }

  int8_blocking(const layer_geometry& layer, kernel_kind kernel, isa set,
                const target_facts& target, bool has_dot, std::size_t threads)
      : row_bands{layer.rows, dense_int8_rows, layer.rows, threads},
        pitch{tile_vectors * target.lanes * sizeof(float)},
        column_bytes{column_bytes_of(pitch)},
        dot_product{has_dot},
        signed_panel{takes_signed(set, has_dot, kernel == kernel_kind::sparse)},
        k_groups{kernel == kernel_kind::dense ? ceil_div(layer.columns(), vnni_granularity(has_dot))
                                              : 0},
        mask_bytes{(layer.y.taps + layer.x.taps) * pitch},
        panel_bytes{round_up(layer.columns(), 4) * pitch} {}

  /// Scratch layout: a row block's accumulators, the panel repacked into K groups (VNNI layout),
  /// the plain im2col panel, then the padding masks.
  [[nodiscard]] std::size_t scratch_floats() const noexcept {
    return (row_block + k_groups) * pitch + (panel_bytes + mask_bytes) / sizeof(float);
  }

  /// The bytes from a column's first vector to its second.
  [[nodiscard]] std::size_t vector_step() const noexcept {
    return (column_bytes == pitch ? pitch : panel_bytes) / tile_vectors;
  }

  std::size_t pitch;  ///< The most pixels in a tile.
  std::size_t column_bytes;
  bool dot_product;
  bool signed_panel;
  std::size_t k_groups;  ///< 0 for the sparse kernel.
  std::size_t mask_bytes;
  std::size_t panel_bytes;
};

/// Subtracts from `weight` the largest part that fits int8, and returns that part. A weight less
/// its zero point reaches 255 in magnitude, and so may need three parts.
inline std::int8_t split_off_int8(std::int16_t& weight) noexcept {
  const auto part = static_cast<std::int8_t>(std::clamp<std::int16_t>(weight, INT8_MIN, INT8_MAX));
  weight = static_cast<std::int16_t>(weight - part);
  return part;
}

/// Reorders one output channel's weights from IHW to HWI, the order of the panel's columns.
inline void to_panel_order(const std::int16_t* row, const layer_geometry& layer, std::int16_t* to) {
  const std::size_t taps = layer.taps();
  const std::size_t channels = layer.channels;
  if (taps == 1) return void(std::copy_n(row, channels, to));
  for (std::size_t tap = 0; tap < taps; ++tap) {
    for (std::size_t channel = 0; channel < channels; ++channel) *to++ = row[channel * taps + tap];
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_BLOCKING_HPP
