// The harm of pruning each layer to each share, and the pruned weights of a plan.
#ifndef MILLRACE_COMPRESS_DETAIL_PRUNING_HPP
#define MILLRACE_COMPRESS_DETAIL_PRUNING_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "millrace/compress/detail/importance.hpp"
#include "millrace/compress/detail/refit.hpp"
#include "millrace/compress/detail/statistics.hpp"

namespace millrace::inline v1::detail {

class model_pruning {
 public:
  /// Shares go in steps of 1 / `levels`, up to the last step before 1.
  static constexpr std::size_t levels = 20;

  model_pruning(plan_search& search, std::size_t group, const any_cache& cache,
                const sample_runner& runner)
      : search_{search},
        seen_{search.seen()},
        group_{group},
        runner_{runner},
        importances_{row_importances(seen_)},
        statistics_{search, prunable_layers(), cache, runner} {}

  [[nodiscard]] const cached_statistics& statistics() const noexcept { return statistics_; }

  /// Each of `menu`'s options, and the same at each share of zeros that the layer does not have.
  [[nodiscard]] layer_menu with_sparsities(layer_menu menu) {
    const std::vector<double> harms = statistics_.remembered(
        concat("harms of pruning in groups of ", group_), [&] { return measure_harms(); });
    for (std::size_t next = 0; const std::size_t layer : prunable_layers()) {
      const std::span curve = std::span{harms}.subspan(levels * next++, levels);
      const double zeros = seen_.record(layer).zeros.in_groups_of(group_);
      for (layer_option option : std::vector{menu[layer]}) {
        for (const double dense_harm = option.harm; const double& harm : curve) {
          option.sparsity = static_cast<double>(&harm - curve.data()) / levels;
          option.harm = dense_harm + harm;
          if (option.sparsity > zeros) menu[layer].push_back(search_.priced(layer, option, group_));
        }
      }
    }
    return menu;
  }

  /// A layer whose share is that of the last call is not refitted.
  [[nodiscard]] dataflow operator()(const layer_plan& plan) {
    sparsities_.resize(plan.size());
    runner_.for_each("refitting", plan.size(), [&](std::size_t index) {
      const double sparsity = plan[index].sparsity;
      if (std::exchange(sparsities_[index], sparsity) == sparsity) return;
      for (const value_id value : {seen_.layers()[index].weights, seen_.layers()[index].bias})
        pruned_.constants[value] = seen_.flow().constants[value];
      if (sparsity != 0) refit_of(index).prune(pruned_, sparsity, iterations, runner_);
    });
    return pruned_;
  }

 private:
  static constexpr int iterations = 42;
  static constexpr int probing_iterations = 12;
  /// A first layer has few weights, and they matter much.
  static constexpr std::size_t least_channels = 8;
  /// A refit's time grows with the cube of a layer's columns, and its memory with their square.
  static constexpr std::size_t most_columns = 8192;

  [[nodiscard]] std::vector<std::size_t> prunable_layers() const {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < seen_.layers().size(); ++index) {
      const layer_geometry sizes = seen_.layers()[index].geometry();
      if (seen_.layers()[index].is_editable() && sizes.groups == 1 &&
          sizes.channels >= least_channels && sizes.channels % group_ == 0 &&
          sizes.columns() <= most_columns)
        found.push_back(index);
    }
    return found;
  }

  [[nodiscard]] layer_refit refit_of(std::size_t index) {
    return {seen_.layers()[index], seen_.flow(), statistics_.covariance(index), importances_[index],
            group_};
  }

  /// The model's error is measured with one layer pruned to a middling share. At other shares it
  /// follows the saliency that is dropped, over the share of weights that is left to make up for
  /// it.
  [[nodiscard]] std::vector<double> measure_harms() {
    const std::vector<std::size_t> layers = prunable_layers();
    std::vector<double> harms;
    runner_.for_each("measuring pruning's harm", layers.size(), [&](std::size_t number) {
      const layer_refit refit = refit_of(layers[number]);
      const std::vector<float> saliencies = refit.sorted_saliencies();
      const auto shape = [&](double share) {
        const auto count = static_cast<double>(saliencies.size()) * share;
        return std::accumulate(saliencies.begin(), saliencies.begin() + std::lround(count), 0.0) /
               (1 - share);
      };
      const double zeros = seen_.record(layers[number]).zeros.in_groups_of(group_);
      const double probed = std::min(zeros + (1 - zeros) * (group_ == 1 ? 0.6 : 0.4), 0.999);
      dataflow changed = seen_.flow();
      refit.prune(changed, probed, probing_iterations, runner_);
      const double gain = search_.harm_of(std::move(changed)) / std::max(shape(probed), 1e-300);
      for (std::size_t level = 0; level < levels; ++level)
        harms.push_back(gain * shape(static_cast<double>(level) / levels));
    });
    return harms;
  }

  plan_search& search_;
  const calibration& seen_;
  std::size_t group_;
  const sample_runner& runner_;
  std::vector<std::vector<float>> importances_;
  cached_statistics statistics_;
  dataflow pruned_ = seen_.flow();
  std::vector<double> sparsities_;  ///< Of the layers in `pruned_`.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COMPRESS_DETAIL_PRUNING_HPP
