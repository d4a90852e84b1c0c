// Int8 weights in the order that the dense microkernel reads them.
#ifndef MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP
#define MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include "millrace/conv/detail/int8/cuts.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// For each group, sets of a few rows: the sums with which they start, and then their cells,
/// interleaved. It does not own its memory.
class dense_bytes {
 public:
  /// Of `memory`. Loads may run a few vectors past the last cell.
  static std::size_t size(std::size_t groups, std::size_t rows, const byte_cuts& cuts) noexcept {
    return groups * round_up(rows, dense_byte_rows) * (1 + cuts.cells) + cuts.pitch;
  }

  dense_bytes(std::int32_t* memory, std::size_t rows, const byte_cuts& cuts) noexcept
      : cuts_{cuts}, padded_rows_{round_up(rows, dense_byte_rows)}, memory_{memory} {}

  /// Sets a row to `weight(column)`, for a panel of `input`.
  template <class Weight>
  void set(std::size_t group, std::size_t row, std::size_t columns, const byte_coding& input,
           Weight weight) {
    std::int32_t* const start = at(group, row - row % dense_byte_rows) + row % dense_byte_rows;
    *start = start_of(cuts_.dot_product ? set_cells<std::int8_t>(start, columns, weight)
                                        : set_cells<std::int16_t>(start, columns, weight),
                      cuts_.signed_panel, input);
  }

  [[nodiscard]] const byte_cuts& cuts() const noexcept { return cuts_; }

  /// `row` is the first of its set.
  [[nodiscard]] std::int32_t* at(std::size_t group, std::size_t row) const noexcept {
    return memory_ + (group * padded_rows_ + row) * (1 + cuts_.cells);
  }

  /// For weights that have a zero point: a row of it, whose sums are taken off the others'.
  std::optional<std::size_t> zero_row;

 private:
  /// Returns the sum of the weights.
  template <class Part, class Weight>
  static std::int64_t set_cells(std::int32_t* cell, std::size_t columns, Weight weight) {
    constexpr std::size_t depth = sizeof(std::int32_t) / sizeof(Part);
    std::int64_t total = 0;
    const auto set_cell = [&](std::size_t first, std::size_t count) __attribute__((always_inline)) {
      auto* const parts = reinterpret_cast<std::byte*>(cell += dense_byte_rows);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < depth; ++i) {
        const Part part = i < count ? weight(first + i) : Part{0};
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
  std::size_t padded_rows_;
  std::int32_t* memory_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP
