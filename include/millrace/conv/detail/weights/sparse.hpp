// The non-zero weights, in the order that the sparse microkernel reads them.
#ifndef MILLRACE_CONV_DETAIL_WEIGHTS_SPARSE_HPP
#define MILLRACE_CONV_DETAIL_WEIGHTS_SPARSE_HPP

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/conv/detail/blocking.hpp"
#include "millrace/conv/detail/geometry.hpp"
#include "millrace/conv/detail/weights/row_pairs.hpp"

namespace millrace::inline v1::detail {

/// One weight for each row of a pair, and the offset in the panel of the column that it scales.
struct sparse_step {
  std::array<float, 2> weights;
  std::array<std::uint16_t, 2> offsets;
};

/// For each group, band and block: pairs of rows, and their steps.
class sparse_weights {
 public:
  struct section {
    std::span<const row_pair> pairs;
    const sparse_step* steps;
  };

  sparse_weights(const float* oihw, const layer_geometry& layer, const target_facts& target,
                 std::size_t threads)
      : cuts_{layer, sparse_tile(target), target, threads} {
    std::vector<sparse_row> rows;
    for (std::size_t group = 0; group < layer.groups; ++group) {
      for (std::size_t band = 0; band < cuts_.bands; ++band) {
        const float* matrix =
            oihw + (group * layer.rows + cuts_.band(band).first) * layer.columns();
        rows.resize(cuts_.band(band).count);
        for (const column_block& block : cuts_.blocks) {
          for (std::size_t i = 0; i < rows.size(); ++i) {
            rows[i].collect(matrix + i * layer.columns(), block, layer.taps());
          }
          // The first block starts every sum, and the last delivers it.
          append(rows, sparse_tile(target).matches_rows,
                 &block == &cuts_.blocks.front() || &block == &cuts_.blocks.back());
        }
      }
    }
    pairs_.shrink_to_fit();
    steps_.shrink_to_fit();
  }

  [[nodiscard]] const blocking& cuts() const noexcept { return cuts_; }
  [[nodiscard]] std::size_t bytes() const noexcept {
    return pairs_.size() * sizeof(row_pair) + steps_.size() * sizeof(sparse_step);
  }

  [[nodiscard]] section at(std::size_t group, std::size_t block, std::size_t band) const noexcept {
    const std::size_t index = (group * cuts_.bands + band) * cuts_.blocks.size() + block;
    const start from = starts_[index];
    return {{pairs_.data() + from.pair, starts_[index + 1].pair - from.pair},
            steps_.data() + from.step};
  }

 private:
  struct start {
    std::size_t pair = 0;
    std::size_t step = 0;
  };

  void append(std::span<const sparse_row> rows, bool matching, bool keep_empty_rows) {
    // A short row is padded with zero times zero, which cannot turn an infinite input into NaN.
    sparse_step filler{};
    filler.offsets.fill(static_cast<std::uint16_t>(cuts_.zero_column()));
    for (const row_pair& pair : pair_rows(rows, matching)) {
      if (pair.steps == 0 && !keep_empty_rows) break;
      pairs_.push_back(pair);
      steps_.resize(steps_.size() + pair.steps, filler);
      for (std::size_t slot = 0; slot < 2; ++slot) {
        place(rows[pair.rows[slot]], rows[pair.rows[1 - slot]], pair, slot);
      }
    }
    starts_.push_back({pairs_.size(), steps_.size()});
  }

  /// Writes `row` into one slot of the newest pair's steps.
  void place(const sparse_row& row, const sparse_row& partner, const row_pair& pair,
             std::size_t slot) {
    const auto steps = std::span{steps_}.last(pair.steps);
    std::array<std::size_t, 2> next{pair.shared_steps, 0};  // The next unshared and shared steps.
    for (std::size_t word = 0; word < row.present.size(); ++word) {
      const std::uint64_t shared = pair.shared_steps != 0 ? partner.present[word] : 0;
      for (std::uint64_t left = row.present[word]; left != 0; left &= left - 1) {
        const auto bit = static_cast<std::size_t>(std::countr_zero(left));
        sparse_step& step = steps[next[(shared >> bit) & 1U]++];
        step.weights[slot] = row.weights[64 * word + bit];
        step.offsets[slot] = static_cast<std::uint16_t>((64 * word + bit) * cuts_.pitch);
      }
    }
  }

  blocking cuts_;
  std::vector<row_pair> pairs_;
  std::vector<sparse_step> steps_;
  std::vector<start> starts_{start{}};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_WEIGHTS_SPARSE_HPP
