// Lists of each pixel's non-zero inputs, which the sparse-input int8 kernel takes four at a time.
#ifndef MILLRACE_CONV_DETAIL_INT8_NHWC_NON_ZERO_LISTS_HPP
#define MILLRACE_CONV_DETAIL_INT8_NHWC_NON_ZERO_LISTS_HPP

#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/conv/detail/int8/nhwc/panels.hpp"

namespace millrace::inline v1::detail {

/// The non-zero inputs in one block of a pixel's channels, zero-padded to a multiple of four.
struct non_zero_list {
  /// Channels per block: an index fits in a byte, and a strip's weights for the block fit in L1.
  static constexpr std::size_t most_channels = 256;
  static constexpr std::size_t room = most_channels + 4;

  std::uint32_t count;
  std::array<std::uint8_t, room> values;
  std::array<std::uint8_t, room> channels;
};

/// Weight panels per strip. A strip's panels share each load from a list.
inline constexpr std::size_t int8_strip_panels = 2;

/// The lists of one pixel.
inline std::size_t lists_per_pixel(const layer_geometry& layer) noexcept {
  return ceil_div(layer.channels, non_zero_list::most_channels);
}

/// Whether the sparse-input kernel applies, to inputs whose zero point is 0 in the multiplied type.
inline bool suits_sparse_input(const layer_geometry& layer, bool dot_product,
                               const target_facts& target) noexcept {
  return dot_product && layer.groups == 1 && layer.channels % (4 * target.lanes) == 0 &&
         layer.rows % (int8_strip_panels * 4 * target.lanes) == 0;
}

/// Room for a block of a strip's weights, each pixel's sums, and an indirection table.
constexpr std::size_t sparse_input_scratch_floats(std::size_t pixels, std::size_t taps,
                                                  const target_facts& target) noexcept {
  return (non_zero_list::most_channels + 4 * pixels) * int8_strip_panels * target.lanes +
         pixels * taps * pointer_floats;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_NON_ZERO_LISTS_HPP
