// Int8 weights in the order that the dense microkernel reads them.
#ifndef MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP
#define MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "millrace/conv/detail/int8/blocking.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// For each group, blocks of `dense_int8_rows` rows, interleaved: the rows' compensations, their
/// weight zero points, then their K groups. A last block has a row of ones, which sums the inputs,
/// for the correction that weight zero points need. The caller owns the memory.
class dense_int8_weights {
 public:
  static constexpr std::size_t weights_offset = 2 * dense_int8_rows;  ///< Within a block.

  /// The elements that `memory` must have. Loads may run a few vectors past the last K group.
  static std::size_t size(const layer_geometry& layer, const int8_blocking& blocks) noexcept {
    return (layer.groups * round_up(layer.rows, dense_int8_rows) + dense_int8_rows) *
               (2 + blocks.k_groups) +
           blocks.pitch;
  }

  dense_int8_weights(std::int32_t* memory, const layer_geometry& layer, const quant_params& input,
                     const int8_blocking& blocks) noexcept
      : blocks_{blocks},
        input_{input},
        columns_{layer.columns()},
        groups_{layer.groups},
        padded_rows_{round_up(layer.rows, dense_int8_rows)},
        memory_{memory} {}

  /// Sets a row's weights to `weight(column) - zero_point`, where `weight` returns int8.
  template <class Weight>
  void set(std::size_t group, std::size_t row, std::int32_t zero_point, Weight weight) {
    fill(at(group, row), zero_point, weight);
    if (zero_point != 0) add_ones();
  }

  /// The same in group 0, for a dot product, where the weights are contiguous `bytes` XOR `flip`.
  void set_from_bytes(std::size_t row, std::int32_t zero_point, const std::uint8_t* bytes,
                      std::uint8_t flip) {
    constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
    constexpr std::uint64_t each_pair = 0x0001'0001'0001'0001;
    constexpr std::uint64_t even_bytes = 0xFF * each_pair;
    std::int32_t* const to = at(0, row);
    std::int32_t* k_group = to + weights_offset;
    const std::size_t whole = columns_ - columns_ % 8;
    std::uint64_t biased_sum = 0;  // Of the weights plus 128.
    for (std::size_t first = 0; first < whole; first += 8, k_group += 2 * dense_int8_rows) {
      const std::uint64_t eight = load_unaligned<std::uint64_t>(bytes + first) ^ (flip * each_byte);
      const auto k_groups = std::bit_cast<std::array<std::int32_t, 2>>(eight);
      k_group[0] = k_groups[0];
      k_group[dense_int8_rows] = k_groups[1];
      const std::uint64_t biased = eight ^ (0x80 * each_byte);
      biased_sum += ((biased & even_bytes) + (biased >> 8U & even_bytes)) * each_pair >> 48U;
    }
    const std::int64_t rest = fill_k_groups<std::int8_t>(
        k_group, columns_ - whole,
        [&](std::size_t i) { return static_cast<std::int8_t>(bytes[whole + i] ^ flip); });
    finish_row(to, zero_point, rest + static_cast<std::int64_t>(biased_sum - 128 * whole));
    if (zero_point != 0) add_ones();
  }

  [[nodiscard]] const int8_blocking& cuts() const noexcept { return blocks_; }

  /// A row's first element. For the first row of a block, that is where the block starts.
  [[nodiscard]] std::int32_t* at(std::size_t group, std::size_t row) const noexcept {
    const std::size_t in_block = row % dense_int8_rows;
    return memory_ + (group * padded_rows_ + row - in_block) * (2 + blocks_.k_groups) + in_block;
  }

  [[nodiscard]] std::int32_t zero_point_of(std::size_t group, std::size_t row) const noexcept {
    return at(group, row)[dense_int8_rows];
  }

  /// The extra group that holds the row of ones, if any row has a zero point.
  [[nodiscard]] std::optional<std::size_t> ones() const noexcept {
    return has_zero_points_ ? std::optional{groups_} : std::nullopt;
  }

 private:
  void add_ones() {
    if (!std::exchange(has_zero_points_, true))
      fill(at(groups_, 0), 0, [](std::size_t) { return std::int8_t{1}; });
  }

  template <class Weight>
  void fill(std::int32_t* row, std::int32_t zero_point, Weight weight) {
    const std::int64_t total =
        blocks_.dot_product ? fill_k_groups<std::int8_t>(row + weights_offset, columns_, weight)
                            : fill_k_groups<std::int16_t>(row + weights_offset, columns_, weight);
    finish_row(row, zero_point, total);
  }

  void finish_row(std::int32_t* row, std::int32_t zero_point, std::int64_t total) const noexcept {
    row[0] = zero_point_compensation(total, blocks_.signed_panel, input_);
    row[dense_int8_rows] = zero_point;
  }

  /// Returns the sum of the weights.
  template <class Part, class Weight>
  static std::int64_t fill_k_groups(std::int32_t* k_group, std::size_t columns, Weight weight) {
    constexpr std::size_t depth = sizeof(std::int32_t) / sizeof(Part);
    std::int64_t total = 0;
    const auto set_k_group = [&](std::size_t first, std::size_t count)
        __attribute__((always_inline)) {
      auto* const parts =
          reinterpret_cast<std::byte*>(std::exchange(k_group, k_group + dense_int8_rows));
#pragma GCC unroll 4
      for (std::size_t i = 0; i < depth; ++i) {
        const Part part = i < count ? weight(first + i) : Part{0};
        std::memcpy(parts + i * sizeof(Part), &part, sizeof(Part));
        total += part;
      }
    };
    const std::size_t whole = columns - columns % depth;
    for (std::size_t first = 0; first < whole; first += depth) set_k_group(first, depth);
    if (whole != columns) set_k_group(whole, columns - whole);
    return total;
  }

  int8_blocking blocks_;
  quant_params input_;
  std::size_t columns_;
  std::size_t groups_;
  std::size_t padded_rows_;
  std::int32_t* memory_;
  bool has_zero_points_ = false;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_DENSE_WEIGHTS_HPP
