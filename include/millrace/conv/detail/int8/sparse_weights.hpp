// The non-zero int8 weights, in the order that the sparse microkernel reads them.
#ifndef MILLRACE_CONV_DETAIL_INT8_SPARSE_WEIGHTS_HPP
#define MILLRACE_CONV_DETAIL_INT8_SPARSE_WEIGHTS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/int8/blocking.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// Four non-zero weights of a row, and the offsets of their columns in the panel.
struct sparse_int8_step {
  static constexpr std::size_t offset_unit = 8;  ///< The most that an x86 address scales by.
  /// The bytes that 16-bit offsets reach. A larger panel is split into segments of this size.
  static constexpr std::size_t reach = offset_unit << 16U;

  std::array<std::uint16_t, 4> offsets;
  std::array<std::uint8_t, 4> weights;
};

/// Without a dot product, two products are added in 16 bits. That cannot saturate if the inputs are
/// int8 and the weights are magnitudes, so each pair in a step shares a sign, which is kept here.
using step_signs = std::array<std::int16_t, 2>;

/// Each band's rows are sorted by their count of non-zeros, so that the branch predictor sees loops
/// of similar length.
class sparse_int8_weights {
 public:
  /// A position in the arrays, which the microkernel advances.
  struct cursor {
    const std::uint32_t* rows;
    const std::int32_t* compensations;
    const std::uint32_t* lengths;  ///< In steps, for each row and segment.
    const sparse_int8_step* steps;
    const step_signs* signs;
  };

  sparse_int8_weights(const std::int16_t* oihw, const layer_geometry& layer,
                      const quant_params& input, const int8_blocking& blocks)
      : blocks_{blocks},
        segments_{ceil_div(layer.columns() * blocks.column_bytes, sparse_int8_step::reach)} {
    const std::size_t columns = layer.columns();
    std::vector<std::int16_t> row(columns);
    for (std::size_t section = 0; section < layer.groups * blocks.bands; ++section) {
      const std::int16_t* matrix = oihw + section / blocks.bands * layer.rows * columns;
      const index_range band = blocks.band(section % blocks.bands);
      std::vector<std::pair<std::ptrdiff_t, std::size_t>> by_zeros;
      for (std::size_t index = band.first; index < band.end(); ++index) {
        by_zeros.emplace_back(
            std::count(matrix + index * columns, matrix + (index + 1) * columns, 0), index);
      }
      std::sort(by_zeros.begin(), by_zeros.end());
      first_steps_.push_back(steps_.size());
      for (const auto& [zeros, index] : by_zeros) {
        to_panel_order(matrix + index * columns, layer, row.data());
        rows_.push_back(static_cast<std::uint32_t>(index));
        compensations_.push_back(zero_point_compensation(
            std::accumulate(row.begin(), row.end(), std::int64_t{0}), blocks.signed_panel, input));
        const std::size_t most = sparse_int8_step::reach / blocks.column_bytes;
        for (std::size_t first = 0; first < columns; first += most) {
          append(std::span{row}.subspan(first, std::min(most, columns - first)));
        }
      }
    }
    steps_.shrink_to_fit();
    signs_.shrink_to_fit();
  }

  [[nodiscard]] const int8_blocking& cuts() const noexcept { return blocks_; }
  [[nodiscard]] std::size_t segments() const noexcept { return segments_; }
  [[nodiscard]] std::size_t bytes() const noexcept {
    return steps_.size() * sizeof(sparse_int8_step) + signs_.size() * sizeof(step_signs) +
           (2 * rows_.size() + lengths_.size()) * sizeof(std::uint32_t);
  }

  [[nodiscard]] cursor at(std::size_t group, std::size_t band) const noexcept {
    const std::size_t row = group * blocks_.rows + blocks_.band(band).first;
    const std::size_t step = first_steps_[group * blocks_.bands + band];
    return {&rows_[row], &compensations_[row], &lengths_[row * segments_], steps_.data() + step,
            signs_.data() + (blocks_.dot_product ? 0 : step)};
  }

 private:
  /// Adds one segment of a row. Unused slots in its steps have a weight of 0.
  void append(std::span<const std::int16_t> weights) {
    const std::size_t first = steps_.size();
    std::size_t filled = 0;
    for (const bool negatives : {false, true}) {
      for (std::size_t column = 0; column < weights.size(); ++column) {
        std::int16_t left = weights[column];
        if (negatives != (left < 0 && !blocks_.dot_product)) continue;
        while (left != 0) put(filled++ % 4, column, split_off_int8(left));
      }
      if (blocks_.dot_product) break;
      filled = round_up(filled, 2);
    }
    lengths_.push_back(static_cast<std::uint32_t>(steps_.size() - first));
  }

  void put(std::size_t slot, std::size_t column, std::int8_t weight) {
    const bool as_magnitude = weight < 0 && !blocks_.dot_product;
    if (slot == 0) steps_.emplace_back();
    if (slot == 0 && !blocks_.dot_product) signs_.push_back({1, 1});
    steps_.back().offsets[slot] =
        static_cast<std::uint16_t>(column * blocks_.column_bytes / sparse_int8_step::offset_unit);
    steps_.back().weights[slot] = static_cast<std::uint8_t>(as_magnitude ? -weight : weight);
    if (as_magnitude) signs_.back()[slot / 2] = -1;
  }

  int8_blocking blocks_;
  std::size_t segments_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::int32_t> compensations_;
  std::vector<std::uint32_t> lengths_;
  std::vector<sparse_int8_step> steps_;
  std::vector<step_signs> signs_;
  std::vector<std::size_t> first_steps_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_SPARSE_WEIGHTS_HPP
