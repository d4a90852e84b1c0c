// Magnitude pruning: setting the smallest weights to zero.
#ifndef MILLRACE_CONV_PRUNE_HPP
#define MILLRACE_CONV_PRUNE_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <limits>
#include <ranges>
#include <span>
#include <vector>

#include "millrace/conv/operands.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1 {
namespace detail {

inline void prune_together(std::span<const std::span<float>> layers, double sparsity) {
  if (!(sparsity >= 0 && sparsity <= 1)) {
    fail(errc::invalid_argument, "sparsity is the share of zeros, from 0 to 1, not ", sparsity);
  }
  const auto magnitude = [](float weight) {  // NaN has no place in an order, so it goes last.
    return std::isnan(weight) ? std::numeric_limits<float>::infinity() : std::abs(weight);
  };
  std::vector<float> magnitudes;
  for (const std::span<float> layer : layers) {
    std::ranges::transform(layer, std::back_inserter(magnitudes), magnitude);
  }
  const auto zeros = std::llround(sparsity * static_cast<double>(magnitudes.size()));
  if (zeros == 0) return;

  const auto last = magnitudes.begin() + (zeros - 1);
  std::nth_element(magnitudes.begin(), last, magnitudes.end());
  const float threshold = *last;
  auto ties = std::count(magnitudes.begin(), last + 1, threshold);
  for (const std::span<float> layer : layers) {
    for (float& weight : layer) {
      const float size = magnitude(weight);
      if (size < threshold || (size == threshold && ties-- > 0)) weight = 0;
    }
  }
}

}

/// Sets the given share of `weights` to zero, smallest magnitudes first and among equals the
/// earliest. Weights that are already zero count towards the share.
template <tensor_of<float> Weights>
void prune(Weights&& weights, double sparsity) {
  const std::span<float> values = detail::writable_values(weights, "the weights to prune");
  detail::prune_together({&values, 1}, sparsity);
}

/// Prunes a range of weight tensors with one threshold, so that the share is met over them all.
template <std::ranges::forward_range Layers>
  requires tensor_of<std::ranges::range_reference_t<Layers>, float>
void prune_globally(Layers&& layers, double sparsity) {
  std::vector<std::span<float>> values;
  values.reserve(static_cast<std::size_t>(std::ranges::distance(layers)));
  for (auto&& weights : layers) {
    values.push_back(detail::writable_values(weights, "the weights to prune"));
  }
  detail::prune_together(values, sparsity);
}

}

#endif  // MILLRACE_CONV_PRUNE_HPP
