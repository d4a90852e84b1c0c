// The order that draws samples in proportion to their weights, as for balancing classes.
#ifndef MILLRACE_LOAD_WEIGHTED_HPP
#define MILLRACE_LOAD_WEIGHTED_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/load/order.hpp"
#include "millrace/load/permutation.hpp"

namespace millrace::inline v1 {
namespace detail {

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

}  // namespace detail

/// Draws with replacement: each position holds a sample with a chance in proportion to its weight.
/// The draws are stratified, so each sample's count in an epoch is within 2 of its expected count.
class weighted {
 public:
  /// One weight for each sample. An epoch has `draws` positions; 0 means as many as samples.
  explicit weighted(std::vector<double> weights, std::size_t draws = 0)
      : draws_{draws != 0 ? draws : weights.size()}, totals_{std::move(weights)} {
    for (std::size_t sample = 0; sample < totals_.size(); ++sample) {
      if (!std::isfinite(totals_[sample]) || totals_[sample] < 0) {
        detail::fail(errc::invalid_argument, "the weight of sample ", sample, " is ",
                     totals_[sample], ", but weights must be finite and not negative");
      }
    }
    const double largest = totals_.empty() ? 0 : *std::max_element(totals_.begin(), totals_.end());
    if (largest == 0) {
      detail::fail(errc::invalid_argument, "a weighted order needs a weight above 0");
    }
    for (double& weight : totals_) weight /= largest;  // So that their sum cannot overflow.
    std::partial_sum(totals_.begin(), totals_.end(), totals_.begin());
  }

  /// The result refers to this order.
  [[nodiscard]] detail::weighted_sequence arrange(const epoch_key& key) const {
    if (key.samples != totals_.size()) {
      detail::fail(errc::mismatch, "the order has ", totals_.size(),
                   " weights, but the dataset has ", key.samples, " samples");
    }
    return {totals_, draws_, key};
  }

  [[nodiscard]] std::string describe() const {
    return detail::concat("weighted(", hash(std::as_bytes(std::span{totals_})).hex(), ", ", draws_,
                          " draws)");
  }

 private:
  std::size_t draws_;
  std::vector<double> totals_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_LOAD_WEIGHTED_HPP
