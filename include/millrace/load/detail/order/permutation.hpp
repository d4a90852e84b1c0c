// A random permutation that is computed entry by entry, so that shuffling needs no table.
#ifndef MILLRACE_LOAD_DETAIL_ORDER_PERMUTATION_HPP
#define MILLRACE_LOAD_DETAIL_ORDER_PERMUTATION_HPP

#include <bit>
#include <cstddef>
#include <cstdint>

#include "millrace/core/random.hpp"

namespace millrace::inline v1::detail {

/// A bijection on the numbers below `size`, chosen by `key`. It is a Feistel network over the
/// next power of two, with cycle walking for results that are out of range (Black and Rogaway,
/// 2002).
class permutation {
 public:
  permutation(std::size_t size, random_stream key) noexcept : size_{size}, key_{key.next()} {
    const auto bits = static_cast<unsigned>(std::bit_width((size > 0 ? size - 1 : 0) | 3U));
    low_bits_ = bits / 2;
    high_bits_ = bits - low_bits_;
    rounds_ = bits < 8 ? 24 : 8;  // Halves of a few bits mix slowly.
    rotation_ = key.below(size);
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// `position` must be below `size()`.
  std::size_t operator[](std::size_t position) const noexcept {
    std::uint64_t value = feistel(position);
    while (value >= size_) value = feistel(value);
    return value < rotation_ ? value + size_ - rotation_ : value - rotation_;
  }

 private:
  static constexpr std::uint64_t low(std::uint64_t value, unsigned bits) noexcept {
    return value & ((std::uint64_t{1} << bits) - 1);
  }

  [[nodiscard]] std::uint64_t feistel(std::uint64_t value) const noexcept {
    std::uint64_t high_half = value >> low_bits_;
    std::uint64_t low_half = low(value, low_bits_);
    const auto round_function = [this](std::uint64_t half, std::uint64_t round) {
      return random_stream{key_ + (half << 8U) + round}.next();
    };
    for (unsigned round = 0; round < rounds_; round += 2) {
      high_half = low(high_half + round_function(low_half, round), high_bits_);
      low_half = low(low_half + round_function(high_half, round + 1), low_bits_);
    }
    return high_half << low_bits_ | low_half;
  }

  std::size_t size_;
  std::uint64_t key_;
  std::uint64_t rotation_;  // Applied last, so that each entry alone is exactly uniform.
  unsigned low_bits_;
  unsigned high_bits_;
  unsigned rounds_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_ORDER_PERMUTATION_HPP
