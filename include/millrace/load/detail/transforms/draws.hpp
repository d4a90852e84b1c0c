// Shuffles and Dirichlet draws, with the same bits everywhere.
#ifndef MILLRACE_LOAD_DETAIL_TRANSFORMS_DRAWS_HPP
#define MILLRACE_LOAD_DETAIL_TRANSFORMS_DRAWS_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <span>
#include <utility>

#include "millrace/core/random.hpp"
#include "millrace/load/detail/transforms/portable_math.hpp"

namespace millrace::inline v1::detail {

template <class Item, std::size_t Count>
void shuffle_array(std::array<Item, Count>& items, random_stream& random) noexcept {
  for (std::size_t at = Count - 1; at > 0; --at) std::swap(items[at], items[random.below(at + 1)]);
}

/// The logarithm of a draw from Gamma(alpha), which for a small alpha would itself underflow.
/// Cheng's (1977) rejection gives Gamma(alpha + 1), and a uniform to the power 1 / alpha lowers it.
inline double log_gamma_draw(double alpha, random_stream& random) noexcept {
  const auto above_zero = [&] { return std::max(random.uniform(), 0x1p-53); };
  const double shape = alpha + 1;
  const double sharpness = std::sqrt(alpha + shape);
  for (;;) {
    const double first = above_zero();
    const double log_ratio = portable_log(first / (1 - first)) / sharpness;
    const double bound = shape - 2 * std::numbers::ln2 + unfused((shape + sharpness) * log_ratio) -
                         unfused(shape * portable_exp(log_ratio));
    if (portable_log(first * first * above_zero()) > bound) continue;
    return portable_log(shape) + log_ratio + portable_log(above_zero()) / alpha;
  }
}

/// Fills `shares` from the symmetric Dirichlet distribution, so that they sum to 1.
inline void draw_dirichlet(double alpha, std::span<double> shares, random_stream& random) noexcept {
  for (double& share : shares) share = log_gamma_draw(alpha, random);
  const double largest = *std::max_element(shares.begin(), shares.end());
  double total = 0;
  for (double& share : shares) total += share = portable_exp(share - largest);
  for (double& share : shares) share /= total;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_LOAD_DETAIL_TRANSFORMS_DRAWS_HPP
