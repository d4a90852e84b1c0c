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

/// A K group's pattern has a bit for each row of a quad in which it is not zero. The microkernel
/// has a loop for each pattern, in this order: a loop that is bound by products follows each that
/// is bound by loads, so that the core overlaps them.
inline constexpr std::array<std::uint8_t, 15> quad_patterns{15, 1, 14, 2, 13, 4, 11, 8,
                                                            7,  3, 12, 5, 10, 6, 9};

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
    // Offsets in the buffer have 16 bits. Short loops and partial sums cost more than a buffer that
    // overflows L1 a little.
    const std::size_t l1 = std::min<std::size_t>(target.caches.l1, 48 << 10U);
    if (k_groups * row_bytes() > l1 * 5 / 4) slices.parts = ceil_div(k_groups * row_bytes(), l1);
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

/// One stream of bytes, by slice, panel and quad. A quad has a count for each pattern, then each
/// pattern's steps. A step is the offset of its K group in the buffer, then its non-zero weights.
class block_sparse_weights {
 public:
  using count_type = std::uint16_t;
  using offset_type = std::uint16_t;
  static constexpr std::size_t counts_bytes = quad_patterns.size() * sizeof(count_type);

  static constexpr std::size_t step_bytes(unsigned pattern) noexcept {
    return sizeof(offset_type) +
           static_cast<std::size_t>(std::popcount(pattern)) * sizeof(std::int32_t);
  }

  block_sparse_weights(const int8_panels& dense, const target_facts& target)
      : blocks_{dense.form().k_groups, target, dense.form().dot_product}, panels_{dense.size()} {
    std::vector<std::uint8_t> patterns(blocks_.slices.largest());
    for (std::size_t slice = 0; slice < blocks_.slices.parts; ++slice) {
      const index_range k_groups = blocks_.slices[slice];
      for (std::size_t index = 0; index < panels_; ++index) {
        const int8_panels::panel& panel = dense[index];
        starts_.push_back(stream_.size());
        for (std::size_t row = 0; row < panel.outputs.count; row += quad_rows) {
          append_quad(dense.rows(panel) + (1 + k_groups.first) * panel.width + row, panel.width,
                      std::span{patterns}.first(k_groups.count));
        }
      }
    }
    stream_.shrink_to_fit();
  }

  [[nodiscard]] const block_sparse_blocking& cuts() const noexcept { return blocks_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return stream_.size(); }

  /// The first quad of a panel's output channels.
  [[nodiscard]] const std::byte* at(std::size_t slice, std::size_t panel) const noexcept {
    return &stream_[starts_[slice * panels_ + panel]];
  }

 private:
  /// The quad's K groups are `pitch` apart. `patterns` has room for one for each.
  void append_quad(const std::int32_t* weights, std::size_t pitch,
                   std::span<std::uint8_t> patterns) {
    std::array<count_type, 1U << quad_rows> counts{};
    for (std::size_t k = 0; k < patterns.size(); ++k) {
      const std::int32_t* const rows = weights + k * pitch;
      patterns[k] = static_cast<std::uint8_t>((rows[0] != 0 ? 1 : 0) | (rows[1] != 0 ? 2 : 0) |
                                              (rows[2] != 0 ? 4 : 0) | (rows[3] != 0 ? 8 : 0));
      ++counts[patterns[k]];
    }
    std::array<count_type, quad_patterns.size()> counts_in_order{};
    std::array<std::size_t, 1U << quad_rows> next_step{};
    const std::size_t start = stream_.size();
    std::size_t end = start + counts_bytes;
    for (std::size_t i = 0; i < quad_patterns.size(); ++i) {
      counts_in_order[i] = counts[quad_patterns[i]];
      next_step[quad_patterns[i]] = end;
      end += counts_in_order[i] * step_bytes(quad_patterns[i]);
    }
    stream_.resize(end);
    std::byte* const stream = stream_.data();
    std::memcpy(stream + start, counts_in_order.data(), counts_bytes);
    const std::size_t row_bytes = blocks_.row_bytes();
    for (std::size_t k = 0; k < patterns.size(); ++k) {
      const unsigned pattern = patterns[k];
      if (pattern == 0) continue;
      const auto offset = static_cast<offset_type>(k * row_bytes);
      std::byte* to =
          stream + std::exchange(next_step[pattern], next_step[pattern] + step_bytes(pattern));
      std::memcpy(to, &offset, sizeof(offset));
      to += sizeof(offset);
      // A zero row is written too, to a place that is dropped: a branch would be mispredicted.
      std::array<std::byte, sizeof(std::int32_t)> dropped;
      for (std::size_t row = 0; row < quad_rows; ++row) {
        const std::size_t is_kept = pattern >> row & 1U;
        std::memcpy(std::array{dropped.data(), to}[is_kept], weights + k * pitch + row,
                    sizeof(std::int32_t));
        to += is_kept * sizeof(std::int32_t);
      }
    }
  }

  block_sparse_blocking blocks_;
  std::size_t panels_;
  std::vector<std::byte> stream_;
  std::vector<std::size_t> starts_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_BLOCK_SPARSE_WEIGHTS_HPP
