// Finds the fastest plan whose model stays within a tolerance on held-out samples.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_SEARCH_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_SEARCH_HPP

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/net/detail/quantize/calibration.hpp"
#include "millrace/net/detail/quantize/judge.hpp"

namespace millrace::inline v1::detail {

/// Three disjoint parts. With too few samples to part, each is the whole.
struct sample_split {
  static constexpr std::size_t least_rows = 32;
  static constexpr std::size_t most_probes = 16;

  explicit sample_split(sample_span all) : fitting{all}, probing{all}, held_out{all} {
    const std::size_t rows = rows_in(all);
    if (rows < least_rows || all.size() < least_calls) return;
    const auto calls_for = [&](std::size_t wanted) { return ceil_div(wanted * all.size(), rows); };
    held_out = all.last(calls_for(std::max(rows / 4, std::min(rows / 2, least_rows))));
    const sample_span rest = all.first(all.size() - held_out.size());
    probing = rest.last(std::clamp<std::size_t>(rest.size() / 4, 1, calls_for(most_probes)));
    fitting = rest.first(rest.size() - probing.size());
  }

  sample_span fitting;   ///< For ranges, refits and corrections.
  sample_span probing;   ///< For each layer's harm.
  sample_span held_out;  ///< For whole models.
};

/// A plan, its model, and how that did on the held-out samples.
struct candidate {
  layer_plan plan;
  dataflow flow;
  verdict found;
  double share_used = 0;  ///< Of the tolerance.
};

struct search_settings {
  bool int8 = true;
  std::optional<double> tolerance = {};
  isa instruction_set = active_isa();
};

class plan_search {
 public:
  /// Gives `calibration::flow()` with the weights that a plan's sparsities ask for.
  using pruner = function_ref<dataflow(const layer_plan&)>;
  using measurement = function_ref<std::vector<double>()>;

  plan_search(dataflow model, sample_span samples, const search_settings& settings,
              const sample_runner& runner)
      : runner_{runner},
        settings_{settings},
        samples_{samples},
        seen_{std::move(model), samples_.fitting, settings.int8, runner},
        judge_{seen_.flow(), seen_.layers(), samples_.held_out, runner, "running the model"},
        tolerance_{settings.tolerance, judge_.is_classifier()},
        safe_{plan_of(precision_kind::float32), seen_.flow(), judge_.original()} {}

  [[nodiscard]] const calibration& seen() const noexcept { return seen_; }
  [[nodiscard]] const sample_split& samples() const noexcept { return samples_; }
  [[nodiscard]] const judge& held_out() const noexcept { return judge_; }

  [[nodiscard]] layer_plan plan_of(precision_kind precision) const {
    layer_plan plan(seen_.layers().size(), {precision});
    for (std::size_t i = 0; i < plan.size(); ++i) plan[i] = priced(i, plan[i]);
    return plan;
  }

  /// `group` is the number of input channels that the option's sparsity prunes together.
  [[nodiscard]] layer_option priced(std::size_t layer, layer_option option,
                                    std::size_t group = 1) const {
    option.cost = seen_.cycles(layer, option, group, settings_.instruction_set);
    return option;
  }

  /// The squared relative error of a graph in which one layer has changed.
  [[nodiscard]] double harm_of(dataflow changed) {
    if (!probe_) {
      const std::size_t count = seen_.calls_for(3e10, 4, sample_split::most_probes);
      probe_.emplace(seen_.flow(), seen_.layers(), at_most(samples_.probing, count), runner_, "");
    }
    return (*probe_)(std::move(changed)).squared_error;
  }

  /// Each layer's precisions. If all of them in int8 use at most `enough` of the tolerance, that is
  /// their only option. Otherwise each layer's harm is measured, through `remember`.
  [[nodiscard]] layer_menu precisions(double enough,
                                      function_ref<std::vector<double>(measurement)> remember) {
    if (settings_.int8) {
      candidate whole = tried(plan_of(precision_kind::int8), seen_.flow());
      if (whole.share_used <= enough) safe_ = whole;
      if (whole.share_used <= 1) first_choice_ = std::move(whole);
    }
    layer_menu menu = menu_of(safe_.plan);
    if (!settings_.int8 || safe_.plan[0].precision == precision_kind::int8) return menu;
    for (std::size_t i = 0; i < menu.size(); ++i) {
      menu[i].push_back(priced(i, {precision_kind::int8}));
      if (!seen_.record(i).input_factors.empty())
        menu[i].push_back(priced(i, {precision_kind::int8, true}));
    }
    const std::vector<double> harms = remember([&] { return harms_of(menu); });
    for (std::size_t next = 0; auto& options : menu) {
      for (layer_option& option : options) option.harm = harms.at(next++);
    }
    return menu;
  }

  /// No one correction suits all models: restoring the variance that pruning takes helps most, but
  /// in some it amplifies rare large activations, layer upon layer. So each correction is tried,
  /// until one leaves little to gain.
  [[nodiscard]] candidate tried(const layer_plan& plan, const dataflow& pruned) {
    constexpr double little = 0.2;
    const auto with = [&](correction kind) {
      dataflow flow = seen_.corrected(pruned, plan, kind);
      const verdict found = judge_(flow, "checking");
      return candidate{plan, std::move(flow), found, tolerance_.share_used(found)};
    };
    candidate best = with(correction::means);
    for (const correction kind : {correction::variances, correction::none}) {
      if (best.share_used <= little) break;
      if (candidate next = with(kind); next.share_used < best.share_used) best = std::move(next);
    }
    if (const double error = best.found.squared_error / best.share_used; std::isnormal(error))
      tolerated_error_ = error;
    return best;
  }

  /// Tries budgets of harm until a plan uses most of the tolerance, or the next would gain little.
  /// If no plan passes, the result is all in int8 if that passed, and else all in float32.
  [[nodiscard]] candidate fastest(const layer_menu& menu, pruner prune) {
    constexpr double near_enough = 0.8;
    constexpr double least_gain = 0.01;
    constexpr int usual_attempts = 4;
    constexpr int most_attempts = 8;
    candidate best = first_choice_.value_or(safe_);
    const auto cost = [](const layer_plan& plan) { return total_of(plan, &layer_option::cost); };
    budget_bracket budget{safe_.share_used, tolerated_error_};
    for (int made = 0; made < (best.plan == safe_.plan ? most_attempts : usual_attempts); ++made) {
      const layer_plan plan = choose_options(menu, budget.next());
      if (cost(plan) > (1 - least_gain) * cost(best.plan)) break;
      candidate next = tried(plan, prune(plan));
      budget.record(total_of(next.plan, &layer_option::harm), next.share_used);
      if (!(next.share_used <= 1)) continue;
      best = std::move(next);
      if (best.share_used >= near_enough) break;
    }
    return best;
  }

  /// The fastest plan that prunes nothing.
  [[nodiscard]] candidate fastest_dense(function_ref<std::vector<double>(measurement)> remember) {
    return fastest(precisions(1, remember), [&](const layer_plan&) { return seen_.flow(); });
  }

 private:
  std::vector<double> harms_of(const layer_menu& menu) {
    std::vector<double> harms;
    runner_.for_each("measuring int8's harm", menu.size(), [&](std::size_t i) {
      layer_plan plan(menu.size());
      for (const layer_option& option : menu[i]) {
        plan[i] = option;
        harms.push_back(option.precision == precision_kind::int8
                            ? harm_of(seen_.quantized(seen_.flow(), plan))
                            : 0);
      }
    });
    return harms;
  }

  const sample_runner& runner_;
  search_settings settings_;
  sample_split samples_;
  calibration seen_;
  judge judge_;
  std::optional<judge> probe_;
  tolerance_check tolerance_;
  candidate safe_;  ///< The harmless plan: all in float32, or all in int8 if that used little.
  std::optional<candidate> first_choice_;  ///< All in int8, if that is within the tolerance.
  double tolerated_error_ = tolerance_.squared_error();  ///< As the last candidate suggests.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_SEARCH_HPP
