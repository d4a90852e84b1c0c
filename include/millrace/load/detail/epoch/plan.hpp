// One rank's share of an epoch, cut into batches: PyTorch's DistributedSampler and BatchSampler.
#ifndef MILLRACE_LOAD_DETAIL_EPOCH_PLAN_HPP
#define MILLRACE_LOAD_DETAIL_EPOCH_PLAN_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/error.hpp"
#include "millrace/load/detail/order/order_ref.hpp"
#include "millrace/load/options.hpp"

namespace millrace::inline v1::detail {

/// Each global batch deals the order's next positions to the ranks. So the ranks have always
/// consumed a prefix of the order, and its length is all that a checkpoint needs.
class epoch_plan {
 public:
  epoch_plan(global_order order, std::uint64_t epoch, std::size_t start,
             const loader_options& options)
      : order_{std::move(order)},
        epoch_{epoch},
        start_{start},
        rank_{options.rank},
        world_{options.world},
        batch_size_{options.batch_size} {
    if (start > order_.size) {
      fail(errc::invalid_argument, "cannot start after ", start, " samples: the epoch has only ",
           order_.size);
    }
    const std::size_t left = order_.size - start;
    unpadded_ = left / world_ + (rank_ < left % world_ ? 1 : 0);
    switch (options.remainder) {
      case rank_remainder::pad: size_ = ceil_div(left, world_); break;
      case rank_remainder::drop: size_ = left / world_; break;
      case rank_remainder::uneven: size_ = unpadded_; break;
    }
    largest_share_ = options.remainder == rank_remainder::uneven ? ceil_div(left, world_) : size_;
    if (options.drop_last) size_ -= size_ % batch_size_;
    if (options.split == rank_split::contiguous) split_contiguously(options.remainder);
  }

  [[nodiscard]] const global_order& whole() const noexcept { return order_; }
  [[nodiscard]] std::uint64_t epoch() const noexcept { return epoch_; }
  [[nodiscard]] bool has_windows() const noexcept { return order_.window > 1; }

  /// The number of this rank's samples, including padding.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t batches() const noexcept { return ceil_div(size_, batch_size_); }

  [[nodiscard]] std::size_t first_of(std::size_t batch) const noexcept {
    return std::min(batch * batch_size_, size_);
  }
  [[nodiscard]] std::size_t size_of(std::size_t batch) const noexcept {
    return std::min(batch_size_, size_ - first_of(batch));
  }
  [[nodiscard]] std::size_t padding_of(std::size_t batch) const noexcept {
    return batch + 1 == batches() && size_ > unpadded_ ? size_ - unpadded_ : 0;
  }

  /// The position in the global order of this rank's `number`th sample.
  [[nodiscard]] std::size_t position(std::size_t number) const noexcept {
    if (number < contiguous_from_) return interleaved_position(number);
    const std::size_t batch = number / batch_size_;
    return start_ + first_of(batch) * world_ + rank_ * size_of(batch) + number % batch_size_;
  }

  /// This rank's `number`th sample. Padding repeats its last one, or the epoch's if it has none.
  draw operator[](std::size_t number) const {
    return order_.at(unpadded_ == 0 ? order_.size - 1 : position(std::min(number, unpadded_ - 1)));
  }

  /// The samples that all ranks together have consumed once each has taken `batch`.
  [[nodiscard]] std::size_t consumed_after(std::size_t batch) const noexcept {
    const std::size_t taken =
        first_of(batch) + std::min(batch_size_, largest_share_ - first_of(batch));
    return std::min(order_.size, start_ + taken * world_);
  }

  /// The end of the read-ahead group that starts at this rank's `number`th sample. A group is whole
  /// windows of the order, and at least a batch.
  [[nodiscard]] std::size_t end_of_group(std::size_t number) const noexcept {
    const std::size_t last = std::min(number + std::min(batch_size_, size_), size_) - 1;
    const std::size_t window = std::max<std::size_t>(order_.window, 1);
    const std::size_t end =
        round_up(order_.window_offset + interleaved_position(last) + 1, window) -
        order_.window_offset;
    return std::min(ceil_div(end - interleaved_position(0), world_), size_);
  }

  [[nodiscard]] std::size_t largest_group() const noexcept {
    return std::min(size_of(0) + ceil_div(order_.window, world_), size_);
  }

 private:
  [[nodiscard]] std::size_t interleaved_position(std::size_t number) const noexcept {
    return start_ + number * world_ + rank_;
  }

  /// A `windowed` order stays interleaved until the last batch, so each rank reads its own blocks.
  void split_contiguously(rank_remainder remainder) {
    if (size_ == 0) return;
    if (remainder == rank_remainder::uneven) {
      fail(errc::invalid_argument, "a contiguous split needs batches of one size on all ranks: ",
           "give `remainder=pad` or `remainder=drop`");
    }
    const std::size_t last_batch = first_of(batches() - 1);
    contiguous_from_ = has_windows() ? last_batch : 0;
    const std::size_t left = order_.size - std::min(order_.size, position(last_batch));
    unpadded_ = std::min(size_, last_batch + left);
  }

  global_order order_;
  std::uint64_t epoch_;
  std::size_t start_;
  std::size_t rank_;
  std::size_t world_;
  std::size_t batch_size_;
  std::size_t unpadded_ = 0;
  std::size_t size_ = 0;
  std::size_t largest_share_ = 0;  // The most samples that any rank has.
  std::size_t contiguous_from_ = SIZE_MAX;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_EPOCH_PLAN_HPP
