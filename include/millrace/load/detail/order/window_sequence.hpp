// An epoch of the `windowed` order: a block shuffle, which reads storage in long runs.
#ifndef MILLRACE_LOAD_DETAIL_ORDER_WINDOW_SEQUENCE_HPP
#define MILLRACE_LOAD_DETAIL_ORDER_WINDOW_SEQUENCE_HPP

#include <algorithm>
#include <cstddef>

#include "millrace/load/detail/order/permutation.hpp"
#include "millrace/load/order.hpp"

namespace millrace::inline v1::detail {

/// The dataset is rotated by a random offset, and cut into one section per lane. A section is
/// `windows_` whole blocks and a shorter tail. The whole blocks are shuffled and dealt to the
/// lanes. The tails form the last window, so that window too draws on the whole dataset.
class window_sequence : public without_repeats {
 public:
  window_sequence(const epoch_key& key, std::size_t lanes, std::size_t block) noexcept
      : key_{key},
        lanes_{lanes},
        block_{block},
        windows_{key.samples / lanes / block},
        tail_samples_{key.samples - windows_ * window()},
        rotation_{draws_for(draw_purpose::order, key.seed, key.epoch, 0).below(key.samples)},
        blocks_{windows_ * lanes, draws_for(draw_purpose::order, key.seed, key.epoch, 1)} {}

  [[nodiscard]] std::size_t size() const noexcept { return key_.samples; }
  [[nodiscard]] std::size_t window() const noexcept { return lanes_ * block_; }

  std::size_t operator[](std::size_t position) const noexcept {
    const std::size_t lane = position % lanes_;
    const std::size_t window_number = position / window();
    const run taken =
        window_number < windows_ ? whole_block(blocks_[window_number * lanes_ + lane]) : tail(lane);
    const permutation inside{taken.count,
                             draws_for(draw_purpose::block, key_.seed, key_.epoch, taken.first)};
    return (rotation_ + taken.first + inside[position % window() / lanes_]) % size();
  }

 private:
  struct run {
    std::size_t first;
    std::size_t count;
  };

  /// The samples in the tails of the sections before `section`.
  [[nodiscard]] std::size_t in_tails_before(std::size_t section) const noexcept {
    return section * (tail_samples_ / lanes_) + std::min(section, tail_samples_ % lanes_);
  }

  [[nodiscard]] run whole_block(std::size_t number) const noexcept {
    return {number * block_ + in_tails_before(number / windows_), block_};
  }

  [[nodiscard]] run tail(std::size_t section) const noexcept {
    return {(section + 1) * windows_ * block_ + in_tails_before(section),
            in_tails_before(section + 1) - in_tails_before(section)};
  }

  epoch_key key_;
  std::size_t lanes_;
  std::size_t block_;
  std::size_t windows_;
  std::size_t tail_samples_;
  std::size_t rotation_;
  permutation blocks_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_ORDER_WINDOW_SEQUENCE_HPP
