// An epoch of the weighted order.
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
/// and the strata are shuffled. Any draw can be found without making those before it.
class weighted_sequence {
 public:
  weighted_sequence(std::span<const double> running_totals, std::size_t draws,
                    const epoch_key& key) noexcept
      : totals_{running_totals},
        key_{key},
        strata_{draws, draws_for(draw_purpose::order, key.seed, key.epoch)},
        width_{running_totals.back() / static_cast<double>(draws)} {}

  [[nodiscard]] std::size_t size() const noexcept { return strata_.size(); }

  std::size_t operator[](std::size_t position) const noexcept {
    return sample_at(point_in(strata_[position]));
  }

  [[nodiscard]] std::size_t occurrence(std::size_t position) const noexcept {
    const std::size_t stratum = strata_[position];
    const std::size_t sample = sample_at(point_in(stratum));
    const double begin = sample == 0 ? 0 : totals_[sample - 1];
    // A sample's strata are consecutive. Rounding may put the estimate of its first one too high.
    auto first = static_cast<std::size_t>(std::max(begin / width_, 1.0)) - 1;
    while (point_in(first) < begin) ++first;
    return stratum - first;
  }

 private:
  [[nodiscard]] double point_in(std::size_t stratum) const noexcept {
    const double offset =
        draws_for(draw_purpose::stratum, key_.seed, key_.epoch, stratum).uniform();
    const double point = (static_cast<double>(stratum) + offset) * width_;
    return std::min(point, std::nextafter(totals_.back(), 0.0));
  }

  [[nodiscard]] std::size_t sample_at(double point) const noexcept {
    return static_cast<std::size_t>(std::upper_bound(totals_.begin(), totals_.end(), point) -
                                    totals_.begin());
  }

  std::span<const double> totals_;
  epoch_key key_;
  permutation strata_;
  double width_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_ORDER_WEIGHTED_SEQUENCE_HPP
