// An epoch of the `weighted` order: sampling with replacement, like WeightedRandomSampler.
#ifndef MILLRACE_LOAD_DETAIL_ORDER_WEIGHTED_SEQUENCE_HPP
#define MILLRACE_LOAD_DETAIL_ORDER_WEIGHTED_SEQUENCE_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include "millrace/load/detail/order/permutation.hpp"
#include "millrace/load/order.hpp"

namespace millrace::inline v1::detail {

/// Stratified sampling: the total weight is cut into equal strata, one point is drawn in each,
/// and the strata are shuffled. Each draw is computed alone, without the draws before it.
class weighted_sequence {
 public:
  weighted_sequence(std::span<const double> cumulative_weights, std::size_t draws,
                    const epoch_key& key) noexcept
      : cumulative_{cumulative_weights},
        key_{key},
        strata_{draws, draws_for(draw_purpose::order, key.seed, key.epoch)},
        stratum_width_{cumulative_weights.back() / static_cast<double>(draws)} {}

  [[nodiscard]] std::size_t size() const noexcept { return strata_.size(); }

  std::size_t operator[](std::size_t position) const noexcept {
    return sample_at(point_in(strata_[position]));
  }

  [[nodiscard]] std::size_t occurrence(std::size_t position) const noexcept {
    const std::size_t stratum = strata_[position];
    const std::size_t sample = sample_at(point_in(stratum));
    const double begin = sample == 0 ? 0 : cumulative_[sample - 1];
    // A sample's strata are consecutive. Start one lower, in case the division rounded up.
    auto first = static_cast<std::size_t>(std::max(begin / stratum_width_, 1.0)) - 1;
    while (point_in(first) < begin) ++first;
    return stratum - first;
  }

 private:
  [[nodiscard]] double point_in(std::size_t stratum) const noexcept {
    const double offset =
        draws_for(draw_purpose::stratum, key_.seed, key_.epoch, stratum).uniform();
    const double point = (static_cast<double>(stratum) + offset) * stratum_width_;
    return std::min(point, std::nextafter(cumulative_.back(), 0.0));
  }

  [[nodiscard]] std::size_t sample_at(double point) const noexcept {
    return static_cast<std::size_t>(
        std::upper_bound(cumulative_.begin(), cumulative_.end(), point) - cumulative_.begin());
  }

  std::span<const double> cumulative_;
  epoch_key key_;
  permutation strata_;
  double stratum_width_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_ORDER_WEIGHTED_SEQUENCE_HPP
