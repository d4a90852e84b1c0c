// Magnitude pruning: setting the smallest weights to zero.
#ifndef MILLRACE_CONV_PRUNE_HPP
#define MILLRACE_CONV_PRUNE_HPP

#include <cstddef>
#include <iterator>
#include <span>
#include <vector>

#include "millrace/conv/detail/operands.hpp"
#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1 {
namespace detail {

void prune_together(std::span<const std::span<float>> layers, double sparsity);

}  // namespace detail

/// Sets the given share of `weights` to zero, smallest magnitudes first and among equals the
/// earliest. Weights that are already zero count towards the share.
template <detail::array_like Weights>
void prune(Weights&& weights, double sparsity) {
  if constexpr (detail::check_float_tensors<Weights>()) {
    const std::span<float> values = detail::writable_values(weights, "the weights to prune");
    detail::prune_together({&values, 1}, sparsity);
  }
}

/// Prunes a range of weight tensors with one threshold, so that the share is met over them all.
template <std::ranges::forward_range Layers>
void prune_globally(Layers&& layers, double sparsity) {
  if constexpr (detail::check_float_tensors<std::ranges::range_reference_t<Layers>>()) {
    std::vector<std::span<float>> values;
    values.reserve(static_cast<std::size_t>(std::ranges::distance(layers)));
    for (auto&& weights : layers) {
      values.push_back(detail::writable_values(weights, "the weights to prune"));
    }
    detail::prune_together(values, sparsity);
  }
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CONV_PRUNE_HPP
