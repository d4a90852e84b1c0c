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

#include "millrace/conv/detail/int8/cuts.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// Any four weights of a row, and where in the panel their columns are.
struct byte_step {
  static constexpr std::size_t offset_unit = 8;  ///< The most that an x86 address scales by.
  /// The bytes of a panel that offsets reach. A larger one has several stretches.
  static constexpr std::size_t reach = offset_unit << 16U;

  std::array<std::uint16_t, 4> offsets;
  std::array<std::uint8_t, 4> weights;
};

/// Without a dot product, two products are added in 16 bits. That cannot saturate if the inputs are
/// signed and the weights are magnitudes, so each half of a step has weights of one sign.
using step_signs = std::array<std::int16_t, 2>;

/// For each group and band: the rows, longest first, so that each loop is about as long as the
/// last.
template <class... OnUse>
class sparse_bytes {
 public:
  /// A place in the lists, which moves on as rows are summed.
  struct cursor {
    const std::uint32_t* rows;
    const std::int32_t* starts;
    const std::uint32_t* lengths;  ///< In steps, for each row and stretch.
    const byte_step* steps;
    const step_signs* signs;
  };

  sparse_bytes(const std::int16_t* oihw, const layer_geometry& layer, const quant_params& input,
               const byte_cuts& cuts)
      : cuts_{cuts}, stretches_{ceil_div(layer.columns() * cuts.column_bytes, byte_step::reach)} {
    const std::size_t columns = layer.columns();
    std::vector<std::int16_t> row(columns);
    for (std::size_t section = 0; section < layer.groups * cuts.bands; ++section) {
      const std::int16_t* matrix = oihw + section / cuts.bands * layer.rows * columns;
      const index_range band = cuts.band(section % cuts.bands);
      std::vector<std::pair<std::ptrdiff_t, std::size_t>> by_zeros;
      for (std::size_t index = band.first; index < band.end(); ++index) {
        by_zeros.emplace_back(
            std::count(matrix + index * columns, matrix + (index + 1) * columns, 0), index);
      }
      std::sort(by_zeros.begin(), by_zeros.end());
      first_steps_.push_back(steps_.size());
      for (const auto& [zeros, index] : by_zeros) {
        in_panel_order(matrix + index * columns, layer, row.data());
        rows_.push_back(static_cast<std::uint32_t>(index));
        starts_.push_back(start_of(std::accumulate(row.begin(), row.end(), std::int64_t{0}),
                                   cuts.signed_panel, input));
        const std::size_t most = byte_step::reach / cuts.column_bytes;
        for (std::size_t first = 0; first < columns; first += most) {
          append(std::span{row}.subspan(first, std::min(most, columns - first)));
        }
      }
    }
    steps_.shrink_to_fit();
    signs_.shrink_to_fit();
  }

  [[nodiscard]] const byte_cuts& cuts() const noexcept { return cuts_; }
  [[nodiscard]] std::size_t stretches() const noexcept { return stretches_; }
  [[nodiscard]] std::size_t bytes() const noexcept {
    return steps_.size() * sizeof(byte_step) + signs_.size() * sizeof(step_signs) +
           (2 * rows_.size() + lengths_.size()) * sizeof(std::uint32_t);
  }

  [[nodiscard]] cursor at(std::size_t group, std::size_t band) const noexcept {
    const std::size_t row = group * cuts_.rows + cuts_.band(band).first;
    const std::size_t step = first_steps_[group * cuts_.bands + band];
    return {&rows_[row], &starts_[row], &lengths_[row * stretches_], steps_.data() + step,
            signs_.data() + (cuts_.dot_product ? 0 : step)};
  }

 private:
  /// Adds one stretch of a row. Idle places in its steps have a weight of 0.
  void append(std::span<const std::int16_t> weights) {
    const std::size_t first = steps_.size();
    std::size_t filled = 0;
    for (const bool negatives : {false, true}) {
      for (std::size_t column = 0; column < weights.size(); ++column) {
        std::int16_t left = weights[column];
        if (negatives != (left < 0 && !cuts_.dot_product)) continue;
        while (left != 0) put(filled++ % 4, column, take_byte(left));
      }
      if (cuts_.dot_product) break;
      filled = round_up(filled, 2);
    }
    lengths_.push_back(static_cast<std::uint32_t>(steps_.size() - first));
  }

  void put(std::size_t place, std::size_t column, std::int8_t weight) {
    const bool as_magnitude = weight < 0 && !cuts_.dot_product;
    if (place == 0) steps_.emplace_back();
    if (place == 0 && !cuts_.dot_product) signs_.push_back({1, 1});
    steps_.back().offsets[place] =
        static_cast<std::uint16_t>(column * cuts_.column_bytes / byte_step::offset_unit);
    steps_.back().weights[place] = static_cast<std::uint8_t>(as_magnitude ? -weight : weight);
    if (as_magnitude) signs_.back()[place / 2] = -1;
  }

  byte_cuts cuts_;
  std::size_t stretches_;
  std::vector<std::uint32_t> rows_;
  std::vector<std::int32_t> starts_;
  std::vector<std::uint32_t> lengths_;
  std::vector<byte_step> steps_;
  std::vector<step_signs> signs_;
  std::vector<std::size_t> first_steps_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_SPARSE_WEIGHTS_HPP
