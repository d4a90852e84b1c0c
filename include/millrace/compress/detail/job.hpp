// One call of `compress` or `plan_pruning`: its checks, its plan and its report.
#ifndef MILLRACE_COMPRESS_DETAIL_JOB_HPP
#define MILLRACE_COMPRESS_DETAIL_JOB_HPP

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "millrace/compress/detail/pruning.hpp"
#include "millrace/compress/options.hpp"
#include "millrace/net/detail/quantize/calibration_data.hpp"

namespace millrace::inline v1::detail {

class compress_job {
 public:
  compress_job(const calibration_data& data, const compress_options& options, std::size_t group,
               const any_cache& cache)
      : data_{data},
        options_{options},
        group_{checked(data, options, group)},
        runner_{data.runner(options.progress, options.stop)},
        search_{
            data.model,
            data.samples.all(),
            {!options.float32, options.tolerance, options.instruction_set.value_or(active_isa())},
            runner_},
        pruning_{search_, group, cache, runner_} {}

  [[nodiscard]] compress_result compress() {
    if (search_.held_out().is_classifier()) require_samples(data_, least_for_a_classifier);
    const candidate best = options_.sparsity ? with_sparsity(*options_.sparsity) : fastest();
    const auto [before, after] = seconds_of({data_.model, best.flow});
    const bool is_for_this_cpu = options_.instruction_set.value_or(active_isa()) == active_isa();
    const bool is_changed = best.plan != search_.plan_of(precision_kind::float32);
    compress_result result =
        options_.sparsity || (is_changed && (least_speedup * after < before || !is_for_this_cpu))
            ? report(best, true)
            : report({search_.plan_of(precision_kind::float32), data_.model,
                      search_.held_out().original()},
                     false);
    result.seconds_before = before;
    result.seconds_after = result.is_improved ? after : before;
    return result;
  }

  [[nodiscard]] std::vector<layer_choice> plan_pruning(double work_removed) {
    const layer_plan plan = plan_for_share(
        search_.plan_of(options_.float32 ? precision_kind::float32 : precision_kind::int8),
        work_removed, [&](std::size_t layer) { return search_.seen().multiplications(layer); },
        /*saves_time=*/true);
    std::vector<layer_choice> choices = choices_of(plan, search_.seen().flow());
    for (std::size_t i = 0; i < plan.size(); ++i)
      choices[i].sparsity = std::max(choices[i].sparsity, plan[i].sparsity);
    return choices;
  }

 private:
  static constexpr std::size_t least_samples = sample_split::least_rows;
  static constexpr std::size_t least_for_a_classifier = 2 * least_samples;
  static constexpr double least_speedup = 1.05;  ///< Less may be noise, and is worth no error.

  static void require_samples(const calibration_data& data, std::size_t least) {
    const sample_span calls = data.samples.all();
    if (rows_in(calls) < least) {
      fail(errc::invalid_argument, rows_in(calls),
           " calibration samples are too few to judge by: give at least ", least_samples,
           ", at least ", least_for_a_classifier,
           " for a classifier, and a few hundred if you can");
    }
    if (calls.size() < least_calls) {
      fail(errc::invalid_argument, "the model's batch size is fixed, and ", calls.size(),
           " batches are too few to judge by: give at least ", least_calls);
    }
  }

  /// Returns `group`, once all three are found to be valid.
  static std::size_t checked(const calibration_data& data, const compress_options& options,
                             std::size_t group) {
    if (options.tolerance && options.sparsity)
      fail(errc::invalid_argument, "`sparsity` takes the place of `tolerance`: give only one");
    if (options.tolerance && !(*options.tolerance > 0 && *options.tolerance <= 1))
      fail(errc::invalid_argument, "`tolerance` must be above 0 and at most 1");
    if (options.sparsity && !(*options.sparsity >= 0 && *options.sparsity < 1))
      fail(errc::invalid_argument, "`sparsity` must be at least 0 and below 1");
    if (group != 1 && group != 4) fail(errc::invalid_argument, "`group` must be 1 or 4");
    if (std::any_of(data.model.nodes.begin(), data.model.nodes.end(), is_dequantize))
      fail(errc::unsupported, "the model is quantised already; give the float32 one");
    require_samples(data, least_samples);
    return group;
  }

  auto remember_int8_harms() {
    return [this](plan_search::measurement measure) {
      return pruning_.statistics().remembered("harms of int8", measure);
    };
  }

  candidate fastest() {
    // If int8 takes more of the tolerance, sparing its worst layers may leave more for pruning.
    constexpr double int8_share = 0.3;
    const layer_menu menu =
        pruning_.with_sparsities(search_.precisions(int8_share, remember_int8_harms()));
    return search_.fastest(menu, std::ref(pruning_));
  }

  candidate with_sparsity(double sparsity) {
    const layer_plan plan = plan_for_share(
        search_.fastest_dense(remember_int8_harms()).plan, sparsity,
        [&](std::size_t layer) {
          return static_cast<double>(search_.seen().sizes(layer).weights());
        },
        /*saves_time=*/false);
    return search_.tried(plan, pruning_(plan));
  }

  /// Prunes `dense` until the share `wanted` of the layers' total `size_of` is zero. Each step is
  /// the least harmful for the size that it removes, or with `saves_time` for the time.
  layer_plan plan_for_share(const layer_plan& dense, double wanted,
                            function_ref<double(std::size_t)> size_of, bool saves_time) {
    layer_menu menu = pruning_.with_sparsities(menu_of(dense));
    std::vector<double> given;
    double total = 0;
    for (std::size_t layer = 0; layer < menu.size(); ++layer) {
      given.push_back(search_.seen().record(layer).zeros.in_groups_of(group_));
      total += size_of(layer);
      for (layer_option& option : menu[layer]) {
        // Zeros that save no time come last, but must come if the share is to be reached.
        const double kept = size_of(layer) * (1 - std::max(option.sparsity, given[layer]));
        option.cost = saves_time ? option.cost + 1e-4 * kept : kept;
      }
    }
    const auto excess = [&](const layer_plan& plan) {
      double removed = 0;
      for (std::size_t layer = 0; layer < plan.size(); ++layer)
        removed += size_of(layer) * std::max(plan[layer].sparsity, given[layer]);
      return removed - wanted * total;
    };
    layer_plan plan = harmless_plan(menu);
    while (excess(plan) < 0) {
      const auto changed = improve(plan, menu, std::numeric_limits<double>::infinity());
      if (!changed) {
        fail(errc::invalid_argument, "`sparsity` can be at most ",
             std::floor(100 * (wanted + excess(plan) / total)) / 100,
             " for this model: first, depthwise, grouped and very wide layers are not pruned");
      }
      if (const double over = excess(plan); over >= 0) {
        plan[*changed].sparsity -= over / size_of(*changed);
        break;
      }
    }
    return plan;
  }

  /// The best of alternating calls on one thread, so that other load weighs on both alike.
  [[nodiscard]] std::array<double, 2> seconds_of(const std::array<dataflow, 2>& flows) const {
    using clock = std::chrono::steady_clock;
    const serial alone;
    const sample_runner runner{alone, runner_.limits, runner_.progress, runner_.stop};
    const std::array networks{runner.compile(flows[0]), runner.compile(flows[1])};
    std::array best{clock::duration::max(), clock::duration::max()};
    const sample_span samples = search_.samples().held_out;
    runner.for_each("timing", search_.seen().calls_for(1e11, 4, 200), [&](std::size_t turn) {
      for (const std::size_t side : {0U, 0U, 1U, 1U}) {  // The second call has warm caches.
        const network_call call{*networks[side], samples[turn % samples.size()].inputs, alone};
        const auto start = clock::now();
        call.run();
        best[side] = std::min(best[side], clock::now() - start);
      }
    });
    return {std::chrono::duration<double>{best[0]}.count(),
            std::chrono::duration<double>{best[1]}.count()};
  }

  [[nodiscard]] std::vector<layer_choice> choices_of(const layer_plan& plan,
                                                     const dataflow& flow) const {
    std::vector<layer_choice> choices;
    for (const graph_layer& layer : search_.seen().layers()) {
      const layer_option& chosen = plan[choices.size()];
      choices.push_back({layer.subject.name, layer.shape(), chosen.precision, layer.zeros(flow).all,
                         chosen.sparsity != 0 ? group_ : 1});
    }
    return choices;
  }

  [[nodiscard]] compress_result report(const candidate& made, bool is_improved) const {
    const judge& held_out = search_.held_out();
    compress_result result{
        .model = graph{made.flow},
        .is_improved = is_improved,
        .held_out = rows_in(search_.samples().held_out),
        .error = std::sqrt(made.found.squared_error),
        .accuracy_before = held_out.original().accuracy,
        .accuracy_after = made.found.accuracy,
        .layers = choices_of(made.plan, is_improved ? made.flow : search_.seen().flow())};
    if (held_out.is_classifier()) {
      result.agreement = made.found.agreement;
      result.expected_loss = made.found.expected_loss;
    }
    double weights = 0;
    for (const layer_choice& layer : result.layers) {
      weights += static_cast<double>(element_count(layer.shape));
      result.sparsity += layer.sparsity * static_cast<double>(element_count(layer.shape));
    }
    result.sparsity /= weights;
    return result;
  }

  const calibration_data& data_;
  const compress_options& options_;
  std::size_t group_;
  sample_runner runner_;
  plan_search search_;
  model_pruning pruning_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COMPRESS_DETAIL_JOB_HPP
