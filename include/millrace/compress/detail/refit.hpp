// Prunes one layer, and refits the weights that stay so that its outputs change the least.
#ifndef MILLRACE_COMPRESS_DETAIL_REFIT_HPP
#define MILLRACE_COMPRESS_DETAIL_REFIT_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "millrace/compress/detail/covariance.hpp"
#include "millrace/net/detail/quantize/runner.hpp"

namespace millrace::inline v1::detail {

/// Least squares under a growing mask, by ADMM (Boza 2024). Its weights are scaled by their inputs'
/// deviations, so that the covariance becomes a correlation and a weight's square is its saliency.
class layer_refit {
 public:
  /// `group` divides the layer's channels. `importance` weighs each row's squared error.
  layer_refit(const graph_layer& layer, const dataflow& flow, const patch_covariance& inputs,
              std::span<const float> importance, std::size_t group)
      : layer_{layer},
        inputs_{inputs},
        importance_{importance},
        group_{group},
        original_{layer.rows(), inputs.size} {
    double total = 0;
    for (std::size_t k = 0; k < inputs.size; ++k) total += std::max(inputs(k, k), 0.0F);
    // Some inputs of trained layers are nearly constant.
    const double floor = 1e-5 * total / static_cast<double>(inputs.size) + 1e-20;
    for (std::size_t k = 0; k < inputs.size; ++k)
      deviations_.push_back(static_cast<float>(std::sqrt(std::max(inputs(k, k), 0.0F) + floor)));
    const std::vector<float>& weights = flow.constants[layer.weights]->floats;
    for_each_weight([&](std::size_t row, std::size_t k, std::size_t index) {
      original_(row, k) = weights[index] * deviations_[k];
    });
  }

  /// Each group's saliency in the weights as they are, in ascending order.
  [[nodiscard]] std::vector<float> sorted_saliencies() const {
    std::vector<float> all = saliencies(original_);
    std::sort(all.begin(), all.end());
    return all;
  }

  /// Writes the layer into `flow` with the share `sparsity` of its groups zero. The mask grows for
  /// two thirds of the `iterations`. Weights that are zero stay so.
  void prune(dataflow& flow, double sparsity, int iterations, const sample_runner& runner) const {
    const matrix inverse = penalized_inverse(runner.threads);
    const matrix unmasked{original_.block({0, original_.rows}, {0, original_.columns})};
    const matrix right_side{original_.rows, original_.columns};
    std::vector<std::uint8_t> kept;
    const int growing = 2 * iterations / 3;
    for (int done = 1; done <= iterations; ++done) {
      runner.check_stop();
      if (done <= growing)
        kept =
            mask(unmasked, sparsity * (1 - std::pow(1 - static_cast<double>(done) / growing, 3)));
      // `unmasked` is the unconstrained weights plus the dual. What the mask drops is the next
      // dual.
      for_each_entry(kept, [&](std::size_t row, std::size_t k, bool is_kept) {
        const float value = unmasked(row, k);
        const float dropped = is_kept ? 0 : value;
        right_side(row, k) = value - 2 * dropped - original_(row, k);
        unmasked(row, k) = original_(row, k) + dropped;
      });
      multiply_add(unmasked, penalty, right_side, inverse, runner.threads);
    }
    for_each_entry(kept, [&](std::size_t row, std::size_t k, bool is_kept) {
      unmasked(row, k) = is_kept ? unmasked(row, k) / deviations_[k] : 0;
    });
    store(unmasked, flow);
  }

 private:
  /// Holds the weights near the trained ones in directions that the samples hardly cover.
  static constexpr float ridge = 0.01F;
  /// ADMM's rho. Less converges faster, but at 0.15 the mask oscillates.
  static constexpr float penalty = 0.5F;

  template <class Visit>
  void for_each_weight(const Visit& visit) const {
    layer_.for_each_weight([&, channels = layer_.geometry().channels](
                               std::size_t row, std::size_t c, std::size_t tap, std::size_t index) {
      visit(row, tap * channels + c, index);
    });
  }

  template <class Visit>
  void for_each_entry(const std::vector<std::uint8_t>& kept, const Visit& visit) const {
    const std::uint8_t* group_is_kept = kept.data();
    for (std::size_t row = 0; row < original_.rows; ++row) {
      for (std::size_t first = 0; first < original_.columns; first += group_, ++group_is_kept) {
        for (std::size_t k = first; k < first + group_; ++k)
          visit(row, k, (*group_is_kept != 0) & (original_(row, k) != 0));
      }
    }
  }

  [[nodiscard]] matrix penalized_inverse(const executor_ref& threads) const {
    matrix square{inputs_.size, inputs_.size};
    for (std::size_t a = 0; a < square.rows; ++a) {
      for (std::size_t b = a + 1; b < square.rows; ++b)
        square(a, b) = square(b, a) = inputs_(a, b) / deviations_[a] / deviations_[b];
      square(a, a) = 1 + ridge + penalty;
    }
    invert_in_place(square, threads);
    return square;
  }

  [[nodiscard]] std::vector<float> saliencies(const matrix_view& weights) const {
    std::vector<float> all;
    all.reserve(weights.rows * weights.columns / group_);
    for (std::size_t row = 0; row < weights.rows; ++row) {
      for (std::size_t first = 0; first < weights.columns; first += group_) {
        float squares = 0;
        for (std::size_t k = first; k < first + group_; ++k)
          squares += original_(row, k) != 0 ? weights(row, k) * weights(row, k) : 0;
        all.push_back(importance_[row] * squares);
      }
    }
    return all;
  }

  /// For each group, whether it stays when the share `sparsity` with the least saliency goes.
  [[nodiscard]] std::vector<std::uint8_t> mask(const matrix_view& weights, double sparsity) const {
    const std::vector<float> worths = saliencies(weights);
    std::vector<float> order = worths;
    const auto dropped = static_cast<std::ptrdiff_t>(sparsity * static_cast<double>(order.size()));
    std::nth_element(order.begin(), order.begin() + dropped, order.end());
    std::vector<std::uint8_t> kept(worths.size());
    std::transform(worths.begin(), worths.end(), kept.begin(),
                   [least = *(order.begin() + dropped)](float worth) { return worth >= least; });
    return kept;
  }

  /// The bias takes up the change in each output's mean.
  void store(const matrix_view& found, dataflow& flow) const {
    std::vector<float> weights = flow.constants[layer_.weights]->floats;
    std::vector<double> shifts(found.rows);
    for_each_weight([&](std::size_t row, std::size_t k, std::size_t index) {
      const float before = std::exchange(weights[index], found(row, k));
      shifts[row] += double{before - weights[index]} * inputs_.means()[k];
    });
    std::vector<float> bias = flow.constants[layer_.bias]->floats;
    for (std::size_t row = 0; row < found.rows; ++row) bias[row] += static_cast<float>(shifts[row]);
    set_floats(flow, layer_.weights, std::move(weights));
    set_floats(flow, layer_.bias, std::move(bias));
  }

  const graph_layer& layer_;
  const patch_covariance& inputs_;
  std::span<const float> importance_;
  std::size_t group_;
  std::vector<float> deviations_;
  matrix original_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COMPRESS_DETAIL_REFIT_HPP
