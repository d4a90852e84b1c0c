// The K groups of int8 weights that are not zero, in the order that the block-sparse kernel reads
// them. A K group is the four input channels of one dot product, or two without that instruction.
#ifndef MILLRACE_CONV_DETAIL_INT8_NHWC_BLOCK_SPARSE_WEIGHTS_HPP
#define MILLRACE_CONV_DETAIL_INT8_NHWC_BLOCK_SPARSE_WEIGHTS_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "millrace/conv/detail/int8/nhwc/panels.hpp"
#include "millrace/conv/detail/nhwc/schedule.hpp"

namespace millrace::inline v1::detail {

/// The output channels that share each load of inputs.
inline constexpr std::size_t quad_rows = 4;

/// A K group's pattern has a bit for each row of a quad in which it is not zero. A loop's exit is
/// mispredicted, so the microkernel has only one loop for all the patterns with the same number of
/// rows. An iteration takes a step of each. The loops are in this order, so that the one that is
/// bound by loads overlaps with others.
inline constexpr std::array<std::uint8_t, 15> quad_patterns{14, 13, 11, 7,  1, 2, 4, 8,
                                                            3,  12, 5,  10, 6, 9, 15};
inline constexpr std::array<index_range, 4> quad_loops{{{0, 4}, {4, 4}, {8, 6}, {14, 1}}};

/// The vectors of pixels in the widest tile. Five cut 14x14 pixels and 197 tokens into three tiles.
constexpr std::size_t block_sparse_vectors(const target_facts& target, bool dot_product) noexcept {
  if (dense_vectors(target, dot_product) == 4) return 5;
  return dot_product ? 3 : 2;
}

/// Whether a layer with the share `zero_k_groups` is worth packing for the block-sparse kernel.
inline bool suits_block_sparse(const layer_geometry& layer, double zero_k_groups) noexcept {
  return layer.groups == 1 && zero_k_groups >= 0.1;
}

/// A tile's inputs are transposed into a buffer with a row for each K group. This cuts the K groups
/// into slices whose buffers stay in L1.
struct block_sparse_blocking {
  block_sparse_blocking(std::size_t k_groups, const target_facts& target, bool dot_product) noexcept
      : lanes{target.lanes},
        tile_pixels{block_sparse_vectors(target, dot_product) * lanes},
        slices{k_groups, lanes} {
    // Offsets in the buffer have 16 bits. The weights and the sums pass through the rest of L1.
    const std::size_t room = std::min<std::size_t>(target.caches.l1, 64 << 10U) * 5 / 6;
    slices.parts = std::min(ceil_div(k_groups * row_bytes(), room), slices.units());
  }

  [[nodiscard]] std::size_t row_bytes() const noexcept {
    return tile_pixels * sizeof(std::int32_t);
  }

  /// Transposing overruns the last row by less than a vector's lanes.
  [[nodiscard]] std::size_t buffer_floats() const noexcept {
    return round_up((slices.largest() + lanes) * tile_pixels, cache_line);
  }

  /// With several slices, every output channel keeps its sums from one to the next.
  [[nodiscard]] std::size_t sums_floats(std::size_t rows) const noexcept {
    return round_up(slices.parts > 1 ? rows : 1, 4 * lanes) * tile_pixels;
  }

  std::size_t lanes;
  std::size_t tile_pixels;
  unit_parts slices;
};

/// The K groups of one quad and slice, listed by pattern.
class pattern_lists {
 public:
  explicit pattern_lists(std::size_t most) : most_{most}, k_groups_(patterns * most) {}

  /// `rows` point to each row's K groups, which are `pitch` apart.
  void fill(const std::array<const std::int32_t*, quad_rows>& rows, std::size_t pitch,
            std::size_t count) noexcept {
    sizes_ = {};
    for (std::size_t k = 0; k < count; ++k) {
      const auto bit = [&](std::size_t row) {
        return (rows[row][k * pitch] != 0 ? 1U : 0U) << row;
      };
      push(bit(0) | bit(1) | bit(2) | bit(3), static_cast<std::uint16_t>(k));
    }
    even_out(quad_loops[0]);
    even_out(quad_loops[2]);
  }

  /// Those of one row each are the only lists of a loop that differ in size.
  [[nodiscard]] std::size_t iterations(index_range loop) const noexcept {
    std::size_t most = 0;
    for (std::size_t i = loop.first; i < loop.end(); ++i)
      most = std::max(most, sizes_[quad_patterns[i]]);
    return most;
  }

  std::span<const std::uint16_t> operator[](unsigned pattern) const noexcept {
    return {&k_groups_[pattern * most_], sizes_[pattern]};
  }

 private:
  static constexpr std::size_t patterns = 1U << quad_rows;

  void push(unsigned pattern, std::uint16_t k) noexcept {
    k_groups_[pattern * most_ + sizes_[pattern]++] = k;
  }

  /// Shortens a loop's lists to the shortest. A K group that comes off is split into one row and
  /// the others, which go to the shortest list that they can: that costs loads, but no products.
  void even_out(index_range loop) noexcept {
    const auto own = std::span{quad_patterns}.subspan(loop.first, loop.count);
    std::size_t fewest = most_;
    for (const unsigned pattern : own) fewest = std::min(fewest, sizes_[pattern]);
    for (const unsigned pattern : own) {
      while (sizes_[pattern] > fewest) {
        unsigned others = 0;
        for (unsigned row = 1; row < patterns; row *= 2) {
          if ((pattern & row) != 0 && (others == 0 || sizes_[pattern ^ row] < sizes_[others]))
            others = pattern ^ row;
        }
        const std::uint16_t k = k_groups_[pattern * most_ + --sizes_[pattern]];
        push(others, k);
        push(pattern ^ others, k);
      }
    }
  }

  std::size_t most_;
  std::vector<std::uint16_t> k_groups_;
  std::array<std::size_t, patterns> sizes_{};
};

/// One stream of bytes, by slice, panel and quad. A quad is a header, then the steps of its loops.
/// A step is the offset of its K group in the buffer, then its non-zero weights.
class block_sparse_weights {
 public:
  struct quad_header {
    std::array<std::int32_t, quad_rows> initial_sums;
    std::array<std::uint16_t, quad_rows> rows;  ///< Within the panel.
    std::array<std::uint16_t, quad_loops.size()> iterations;
  };
  using offset_type = std::uint16_t;

  static constexpr std::size_t step_bytes(unsigned pattern) noexcept {
    return sizeof(offset_type) +
           static_cast<std::size_t>(std::popcount(pattern)) * sizeof(std::int32_t);
  }

  static constexpr std::size_t iteration_bytes(index_range loop) noexcept {
    return loop.count * step_bytes(quad_patterns[loop.first]);
  }

  block_sparse_weights(const int8_panels& dense, const target_facts& target)
      : blocks_{dense.form().k_groups, target, dense.form().dot_product}, panels_{dense.size()} {
    pattern_lists lists{blocks_.slices.largest()};
    stream_.reserve(
        static_cast<std::size_t>(static_cast<double>(dense.bytes()) * (1.25 - dense.zero_share())));
    for (std::size_t slice = 0; slice < blocks_.slices.parts; ++slice) {
      for (std::size_t index = 0; index < panels_; ++index) {
        starts_.push_back(stream_.size());
        append_panel(dense.rows(dense[index]), dense[index], blocks_.slices[slice], lists);
      }
    }
  }

  [[nodiscard]] const block_sparse_blocking& cuts() const noexcept { return blocks_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return stream_.size(); }

  /// The first quad of a panel's output channels.
  [[nodiscard]] const std::byte* at(std::size_t slice, std::size_t panel) const noexcept {
    return &stream_[starts_[slice * panels_ + panel]];
  }

 private:
  /// Each row of a quad takes as many steps as the fullest, so rows are sorted by their non-zeros.
  void append_panel(const std::int32_t* dense, const int8_panels::panel& panel,
                    index_range k_groups, pattern_lists& lists) {
    const std::int32_t* const weights = dense + (1 + k_groups.first) * panel.width;
    std::vector<std::pair<std::uint16_t, std::uint16_t>> by_count(
        round_up(panel.outputs.count, quad_rows));
    for (std::size_t row = 0; row < by_count.size(); ++row) {
      std::size_t count = 0;
      for (std::size_t k = 0; k < k_groups.count; ++k)
        count += weights[k * panel.width + row] != 0 ? 1U : 0U;
      by_count[row] = {static_cast<std::uint16_t>(count), static_cast<std::uint16_t>(row)};
    }
    std::sort(by_count.begin(), by_count.end());
    for (std::size_t first = 0; first < by_count.size(); first += quad_rows) {
      quad_header header{};
      std::array<const std::int32_t*, quad_rows> rows{};
      for (std::size_t i = 0; i < quad_rows; ++i) {
        header.rows[i] = by_count[first + i].second;
        header.initial_sums[i] = k_groups.first == 0 ? dense[header.rows[i]] : 0;
        rows[i] = weights + header.rows[i];
      }
      lists.fill(rows, panel.width, k_groups.count);
      append_quad(header, rows, panel.width, lists);
    }
  }

  /// Steps past the end of a list have weights of 0.
  void append_quad(quad_header header, const std::array<const std::int32_t*, quad_rows>& rows,
                   std::size_t pitch, const pattern_lists& lists) {
    std::size_t bytes = sizeof(header);
    for (std::size_t loop = 0; loop < quad_loops.size(); ++loop) {
      header.iterations[loop] = static_cast<std::uint16_t>(lists.iterations(quad_loops[loop]));
      bytes += header.iterations[loop] * iteration_bytes(quad_loops[loop]);
    }
    stream_.resize(stream_.size() + bytes);
    std::byte* next = &stream_[stream_.size() - bytes];
    std::memcpy(next, &header, sizeof(header));
    next += sizeof(header);
    const std::size_t row_bytes = blocks_.row_bytes();
    for (const index_range loop : quad_loops) {
      for (std::size_t i = 0; i < loop.count; ++i) {
        const unsigned pattern = quad_patterns[loop.first + i];
        std::size_t step = i * step_bytes(pattern);
        const std::size_t stride = iteration_bytes(loop);
        for (const std::size_t k : lists[pattern]) {
          const auto offset = static_cast<offset_type>(k * row_bytes);
          std::byte* to = next + std::exchange(step, step + stride);
          std::memcpy(to, &offset, sizeof(offset));
          to += sizeof(offset);
          for (unsigned left = pattern; left != 0; left &= left - 1, to += sizeof(std::int32_t))
            std::memcpy(to, rows[static_cast<std::size_t>(std::countr_zero(left))] + k * pitch,
                        sizeof(std::int32_t));
        }
      }
      next += lists.iterations(loop) * iteration_bytes(loop);
    }
  }

  block_sparse_blocking blocks_;
  std::size_t panels_;
  std::vector<std::byte> stream_;
  std::vector<std::size_t> starts_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_BLOCK_SPARSE_WEIGHTS_HPP
