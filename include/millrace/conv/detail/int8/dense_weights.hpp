// Int8 weights in the order that the dense microkernel reads them.
#ifndef MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP
#define MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "millrace/conv/detail/int8/cuts.hpp"
#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/memory.hpp"

namespace millrace::inline v1::detail {

/// For each group: a few rows at a time, interleaved cell by cell, and made up with zeros.
class dense_bytes {
 public:
  dense_bytes(const std::int8_t* oihw, const layer_geometry& layer, const byte_coding& input,
              const byte_cuts& cuts)
      : cuts_{cuts},
        padded_rows_{round_up(layer.rows, dense_byte_rows)},
        cells_(layer.groups * padded_rows_ * cuts.cells),
        starts_(layer.groups * padded_rows_) {
    std::vector<std::int8_t> row(round_up(layer.columns(), 4));
    for (std::size_t channel = 0; channel < layer.groups * layer.rows; ++channel) {
      in_panel_order(oihw + channel * layer.columns(), layer, row.data());
      const std::size_t index = channel / layer.rows * padded_rows_ + channel % layer.rows;
      starts_[index] = cuts.start_of(row, input);
      std::int32_t* to =
          &cells_[(index - index % dense_byte_rows) * cuts.cells + index % dense_byte_rows];
      for (std::size_t cell = 0; cell < cuts.cells; ++cell) {
        to[cell * dense_byte_rows] = cuts.dot_product
                                         ? load_unaligned<std::int32_t>(&row[4 * cell])
                                         : std::bit_cast<std::int32_t>(std::array<std::int16_t, 2>{
                                               row[2 * cell], row[2 * cell + 1]});
      }
    }
  }

  [[nodiscard]] const byte_cuts& cuts() const noexcept { return cuts_; }
  [[nodiscard]] std::size_t bytes() const noexcept {
    return (cells_.size() + starts_.size()) * sizeof(std::int32_t);
  }

  /// Both take a multiple of `dense_byte_rows`.
  [[nodiscard]] const std::int32_t* cells(std::size_t group, std::size_t row) const noexcept {
    return &cells_[(group * padded_rows_ + row) * cuts_.cells];
  }
  [[nodiscard]] const std::int32_t* starts(std::size_t group, std::size_t row) const noexcept {
    return &starts_[group * padded_rows_ + row];
  }

 private:
  byte_cuts cuts_;
  std::size_t padded_rows_;
  std::vector<std::int32_t, aligned_allocator<std::int32_t>> cells_;
  std::vector<std::int32_t> starts_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP
