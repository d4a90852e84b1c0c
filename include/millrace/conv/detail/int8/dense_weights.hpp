// Int8 weights in the order that the dense microkernel reads them.
#ifndef MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP
#define MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "millrace/conv/detail/int8/cuts.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// For each group, sets of a few rows, interleaved: the sums with which they start, their zero
/// points, and their cells. A last set has a row of ones, whose sums tell what a zero point adds.
/// It does not own its memory.
class dense_bytes {
 public:
  static constexpr std::size_t cells_at = 2 * dense_byte_rows;  ///< In a set.

  /// Of `memory`. Loads may run a few vectors past the last cell.
  static std::size_t size(const layer_geometry& layer, const byte_cuts& cuts) noexcept {
    return (layer.groups * round_up(layer.rows, dense_byte_rows) + dense_byte_rows) *
               (2 + cuts.cells) +
           cuts.pitch;
  }

  dense_bytes(std::int32_t* memory, const layer_geometry& layer, const quant_params& input,
              const byte_cuts& cuts) noexcept
      : cuts_{cuts},
        input_{input},
        columns_{layer.columns()},
        groups_{layer.groups},
        padded_rows_{round_up(layer.rows, dense_byte_rows)},
        memory_{memory} {}

  /// Sets a row to `level(column) - zero`, where each level is a signed byte.
  template <class Level>
  void set(std::size_t group, std::size_t row, std::int32_t zero, Level level) {
    fill(place_of(group, row), zero, level);
    if (zero != 0 && !std::exchange(has_zero_points_, true))
      fill(place_of(groups_, 0), 0, [](std::size_t) { return std::int8_t{1}; });
  }

  [[nodiscard]] const byte_cuts& cuts() const noexcept { return cuts_; }

  /// The set that starts with `row`.
  [[nodiscard]] const std::int32_t* at(std::size_t group, std::size_t row) const noexcept {
    return place_of(group, row);
  }
  [[nodiscard]] std::int32_t zero_of(std::size_t group, std::size_t row) const noexcept {
    return place_of(group, row)[dense_byte_rows];
  }

  /// The group whose first row is the ones, if any row has a zero point.
  [[nodiscard]] std::optional<std::size_t> ones() const noexcept {
    return has_zero_points_ ? std::optional{groups_} : std::nullopt;
  }

 private:
  [[nodiscard]] std::int32_t* place_of(std::size_t group, std::size_t row) const noexcept {
    const std::size_t in_set = row % dense_byte_rows;
    return memory_ + (group * padded_rows_ + row - in_set) * (2 + cuts_.cells) + in_set;
  }

  template <class Level>
  void fill(std::int32_t* row, std::int32_t zero, Level level) {
    const std::int64_t total = cuts_.dot_product
                                   ? fill_cells<std::int8_t>(row + cells_at, columns_, level)
                                   : fill_cells<std::int16_t>(row + cells_at, columns_, level);
    row[0] = start_of(total, cuts_.signed_panel, input_);
    row[dense_byte_rows] = zero;
  }

  /// Returns the sum of the levels.
  template <class Part, class Level>
  static std::int64_t fill_cells(std::int32_t* cell, std::size_t columns, Level level) {
    constexpr std::size_t depth = sizeof(std::int32_t) / sizeof(Part);
    std::int64_t total = 0;
    const auto set_cell = [&](std::size_t first, std::size_t count) __attribute__((always_inline)) {
      auto* const parts = reinterpret_cast<std::byte*>(std::exchange(cell, cell + dense_byte_rows));
#pragma GCC unroll 4
      for (std::size_t i = 0; i < depth; ++i) {
        const Part part = i < count ? level(first + i) : Part{0};
        std::memcpy(parts + i * sizeof(Part), &part, sizeof(Part));
        total += part;
      }
    };
    const std::size_t whole = columns - columns % depth;
    for (std::size_t first = 0; first < whole; first += depth) set_cell(first, depth);
    if (whole != columns) set_cell(whole, columns - whole);
    return total;
  }

  byte_cuts cuts_;
  quant_params input_;
  std::size_t columns_;
  std::size_t groups_;
  std::size_t padded_rows_;
  std::int32_t* memory_;
  bool has_zero_points_ = false;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP
