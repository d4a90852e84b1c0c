// The non-zero weights, in the order that the sparse microkernel reads them.
#ifndef MILLRACE_CONV_SPARSE_WEIGHTS_HPP
#define MILLRACE_CONV_SPARSE_WEIGHTS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "millrace/conv/blocking.hpp"
#include "millrace/conv/geometry.hpp"

namespace millrace::inline v1::detail {

/// Rows of a band that the microkernel sums together, and how many weights each has in the block.
/// A row that repeats the first only fills the bundle up.
struct row_bundle {
  std::array<std::uint16_t, sparse_tile.rows> rows;
  std::uint16_t steps;
};

/// One weight for each row of a bundle, and the offset in the panel of the column that it scales.
struct sparse_step {
  std::array<float, sparse_tile.rows> weights;
  std::array<std::uint16_t, sparse_tile.rows> offsets;
};

/// For each group, band and block: the rows, longest first. That makes bundled rows about equally
/// long, and lets the branch predictor guess each loop's length from the one before.
class sparse_weights {
 public:
  struct section {
    std::span<const row_bundle> bundles;
    const sparse_step* steps;
  };

  sparse_weights(const float* oihw, const layer_geometry& layer, const target_facts& target,
                 std::size_t threads)
      : cuts_{layer, sparse_tile, target, threads} {
    std::vector<sparse_row> rows;
    for (std::size_t group = 0; group < layer.groups; ++group) {
      for (std::size_t band = 0; band < cuts_.bands; ++band) {
        const float* matrix =
            oihw + (group * layer.rows + cuts_.band(band).first) * layer.columns();
        rows.resize(cuts_.band(band).count);
        for (const column_block& block : cuts_.blocks) {
          for (std::size_t i = 0; i < rows.size(); ++i) {
            rows[i].collect(i, matrix + i * layer.columns(), block, layer.taps(), cuts_.pitch);
          }
          // The first block starts every sum, and the last delivers it.
          append(rows, &block == &cuts_.blocks.front() || &block == &cuts_.blocks.back());
        }
      }
    }
    bundles_.shrink_to_fit();
    steps_.shrink_to_fit();
  }

  [[nodiscard]] const blocking& cuts() const noexcept { return cuts_; }
  [[nodiscard]] std::size_t bytes() const noexcept {
    return bundles_.size() * sizeof(row_bundle) + steps_.size() * sizeof(sparse_step);
  }

  [[nodiscard]] section at(std::size_t group, std::size_t block, std::size_t band) const noexcept {
    const std::size_t index = (group * cuts_.bands + band) * cuts_.blocks.size() + block;
    const start from = starts_[index];
    return {{bundles_.data() + from.bundle, starts_[index + 1].bundle - from.bundle},
            steps_.data() + from.step};
  }

 private:
  struct start {
    std::size_t bundle = 0;
    std::size_t step = 0;
  };

  struct sparse_row {
    struct entry {
      float weight;
      std::uint16_t offset;
    };

    void collect(std::size_t row, const float* weights, const column_block& block, std::size_t taps,
                 std::size_t pitch) {
      index = static_cast<std::uint16_t>(row);
      entries.resize(block.size());
      std::size_t kept = 0;
      std::size_t offset = 0;
      block.for_each_column(taps, [&](std::size_t column) {
        // Written first and kept afterwards, since a branch on random zeros cannot be predicted.
        entries[kept] = {weights[column], static_cast<std::uint16_t>(offset)};
        kept += static_cast<std::size_t>(weights[column] != 0);
        offset += pitch;
      });
      length = static_cast<std::uint16_t>(kept);
    }

    std::uint16_t index = 0;
    std::uint16_t length = 0;
    std::vector<entry> entries;
  };

  void append(std::vector<sparse_row>& rows, bool keep_empty_rows) {
    std::stable_sort(rows.begin(), rows.end(),
                     [](const sparse_row& a, const sparse_row& b) { return a.length > b.length; });
    // A short row is made up with zero times zero, which cannot turn an infinite input into NaN.
    sparse_step filler{};
    filler.offsets.fill(static_cast<std::uint16_t>(cuts_.zero_column()));

    for (std::size_t first = 0; first < rows.size(); first += sparse_tile.rows) {
      if (rows[first].length == 0 && !keep_empty_rows) break;
      row_bundle& bundle = bundles_.emplace_back(row_bundle{{}, rows[first].length});
      bundle.rows.fill(rows[first].index);
      steps_.resize(steps_.size() + bundle.steps, filler);
      const auto steps = std::span{steps_}.last(bundle.steps);
      for (std::size_t slot = 0; slot < std::min(sparse_tile.rows, rows.size() - first); ++slot) {
        const sparse_row& row = rows[first + slot];
        bundle.rows[slot] = row.index;
        for (std::size_t i = 0; i < row.length; ++i) {
          steps[i].weights[slot] = row.entries[i].weight;
          steps[i].offsets[slot] = row.entries[i].offset;
        }
      }
    }
    starts_.push_back({bundles_.size(), steps_.size()});
  }

  blocking cuts_;
  std::vector<row_bundle> bundles_;
  std::vector<sparse_step> steps_;
  std::vector<start> starts_{start{}};
};

}

#endif  // MILLRACE_CONV_SPARSE_WEIGHTS_HPP
