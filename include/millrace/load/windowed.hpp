// The order for data that is larger than RAM, or on storage that is slow to seek.
#ifndef MILLRACE_LOAD_WINDOWED_HPP
#define MILLRACE_LOAD_WINDOWED_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "millrace/core/error.hpp"
#include "millrace/load/order.hpp"
#include "millrace/load/permutation.hpp"

namespace millrace::inline v1 {
namespace detail {

/// The dataset, turned by a random amount, is cut into one section per lane. A section is
/// `windows_` whole blocks and then a shorter piece. Whole blocks are shuffled and dealt to the
/// lanes; the pieces make up the last window, which so mixes as well as the others.
class window_sequence : public without_repeats {
 public:
  window_sequence(const epoch_key& key, std::size_t lanes, std::size_t block) noexcept
      : key_{key},
        lanes_{lanes},
        block_{block},
        windows_{key.samples / lanes / block},
        rest_{key.samples - windows_ * window()},
        turn_{draws_for(draw_purpose::order, key.seed, key.epoch, 0).below(key.samples)},
        blocks_{windows_ * lanes, draws_for(draw_purpose::order, key.seed, key.epoch, 1)} {}

  [[nodiscard]] std::size_t size() const noexcept { return key_.samples; }
  [[nodiscard]] std::size_t window() const noexcept { return lanes_ * block_; }

  std::size_t operator[](std::size_t position) const noexcept {
    const std::size_t lane = position % lanes_;
    const std::size_t window_number = position / window();
    const run taken = window_number < windows_ ? whole_block(blocks_[window_number * lanes_ + lane])
                                               : piece(lane);
    const permutation inside{taken.count,
                             draws_for(draw_purpose::block, key_.seed, key_.epoch, taken.first)};
    return (turn_ + taken.first + inside[position % window() / lanes_]) % size();
  }

 private:
  struct run {
    std::size_t first;
    std::size_t count;
  };

  /// The samples in the pieces of the sections before `section`.
  [[nodiscard]] std::size_t in_pieces_before(std::size_t section) const noexcept {
    return section * (rest_ / lanes_) + std::min(section, rest_ % lanes_);
  }

  [[nodiscard]] run whole_block(std::size_t number) const noexcept {
    return {number * block_ + in_pieces_before(number / windows_), block_};
  }

  [[nodiscard]] run piece(std::size_t section) const noexcept {
    return {(section + 1) * windows_ * block_ + in_pieces_before(section),
            in_pieces_before(section + 1) - in_pieces_before(section)};
  }

  epoch_key key_;
  std::size_t lanes_;
  std::size_t block_;
  std::size_t windows_;
  std::size_t rest_;
  std::size_t turn_;
  permutation blocks_;
};

}  // namespace detail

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
