// The order that draws samples in proportion to their weights, as for balancing classes.
#ifndef MILLRACE_LOAD_WEIGHTED_HPP
#define MILLRACE_LOAD_WEIGHTED_HPP

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/load/detail/order/weighted_sequence.hpp"
#include "millrace/load/order.hpp"

namespace millrace::inline v1 {

/// Draws with replacement: each position holds a sample with a chance in proportion to its weight.
/// The draws are stratified, so each sample's count in an epoch is within 2 of its expected count.
class weighted {
 public:
  /// One weight for each sample. An epoch has `draws` positions; 0 means as many as samples.
  explicit weighted(std::vector<double> weights, std::size_t draws = 0);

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
