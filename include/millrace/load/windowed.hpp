// The order for data that is larger than RAM, or on storage that is slow to seek.
#ifndef MILLRACE_LOAD_WINDOWED_HPP
#define MILLRACE_LOAD_WINDOWED_HPP

#include <algorithm>
#include <cstddef>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/load/detail/order/window_sequence.hpp"
#include "millrace/load/order.hpp"

namespace millrace::inline v1 {

/// Every sample once, shuffled so that storage is read in large blocks. Lanes take turns; each
/// works through random blocks of consecutive samples, shuffling each. A window is one block of
/// every lane. When the number of ranks divides `lanes`, no two ranks read the same block.
struct windowed {
  /// More lanes mix better and need more memory. 0 chooses 24 or 48 by the dataset's size.
  std::size_t lanes = 0;
  /// Samples in a block. 0 chooses 4 MiB's worth, or less to keep a window to 1/32 of the dataset.
  std::size_t block = 0;

  [[nodiscard]] detail::window_sequence arrange(const epoch_key& key) const {
    constexpr std::size_t least_windows = 32;
    constexpr std::size_t block_bytes = std::size_t{4} << 20U;
    constexpr std::size_t guessed_sample_bytes = std::size_t{64} << 10U;

    const std::size_t samples = std::max<std::size_t>(key.samples, 1);
    const std::size_t sample_bytes =
        key.bytes == 0 ? guessed_sample_bytes : std::max<std::size_t>(key.bytes / samples, 1);
    const std::size_t full_block = std::max<std::size_t>(block_bytes / sample_bytes, 1);
    const std::size_t window_limit = samples / least_windows;

    // 48 full blocks still fit the default budget of `streamed`.
    const std::size_t default_lanes = 48 * full_block <= window_limit ? 48 : 24;
    const std::size_t lane_count = lanes != 0 ? std::min(lanes, samples) : default_lanes;
    const std::size_t block_size =
        block != 0 ? block : std::min(full_block, window_limit / lane_count);
    // Blocks longer than a lane would all be cut to the same pieces.
    return {key, lane_count, std::clamp<std::size_t>(block_size, 1, samples / lane_count + 1)};
  }

  [[nodiscard]] std::string describe() const {
    return detail::concat("windowed(lanes ", lanes, ", block ", block, ")");
  }
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_WINDOWED_HPP
