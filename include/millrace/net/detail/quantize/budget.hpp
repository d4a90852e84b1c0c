// Spends a budget of error where it saves the most, over the ways in which each layer can run.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_BUDGET_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_BUDGET_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "millrace/conv/plan.hpp"

namespace millrace::inline v1::detail {

struct layer_option {
  precision_kind precision = precision_kind::float32;
  bool rescales_input = false;  ///< Its input is equalised by a Mul, as no constant can do it.
  double sparsity = 0;          ///< The share to prune it to; 0 leaves its weights alone.
  double cost = 0;              ///< What is to be saved: cycles, or weights.
  /// The squared relative error of the model's outputs from this layer alone. Errors of different
  /// layers are nearly independent, so they add.
  double harm = 0;

  friend bool operator==(const layer_option&, const layer_option&) = default;
};

/// One option for each layer.
using layer_plan = std::vector<layer_option>;
/// All of each layer's options. The first is the harmless one.
using layer_menu = std::vector<std::vector<layer_option>>;

inline double total_of(const layer_plan& plan, double layer_option::*amount) noexcept {
  double total = 0;
  for (const layer_option& each : plan) total += each.*amount;
  return total;
}

inline layer_menu menu_of(const layer_plan& plan) {
  layer_menu menu;
  for (const layer_option& option : plan) menu.push_back({option});
  return menu;
}

inline layer_plan harmless_plan(const layer_menu& menu) {
  layer_plan plan;
  for (const auto& options : menu) plan.push_back(options[0]);
  return plan;
}

/// Makes the one change that saves the most for its harm, and keeps the plan within `most_harm`.
/// Returns its layer, or nothing if there is none.
inline std::optional<std::size_t> improve(layer_plan& plan, const layer_menu& menu,
                                          double most_harm) {
  const double room = most_harm - total_of(plan, &layer_option::harm);
  double least_price = std::numeric_limits<double>::infinity();
  std::optional<std::size_t> best_layer;
  layer_option best;
  for (std::size_t layer = 0; layer < menu.size(); ++layer) {
    for (const layer_option& option : menu[layer]) {
      const double saved = plan[layer].cost - option.cost;
      const double harm = option.harm - plan[layer].harm;
      if (saved <= 0 || harm > room || !(harm / saved < least_price)) continue;
      least_price = harm / saved;
      best_layer = layer;
      best = option;
    }
  }
  if (best_layer) plan[*best_layer] = best;
  return best_layer;
}

/// The greedy solution of the multiple-choice knapsack.
inline layer_plan choose_options(const layer_menu& menu, double most_harm) {
  layer_plan plan = harmless_plan(menu);
  while (improve(plan, menu, most_harm)) {
  }
  return plan;
}

/// Finds the budget of harm whose plan uses 90% of the tolerance, from the plans that were tried.
class budget_bracket {
 public:
  /// The harmless plan uses the share `base`, and a harm of about `whole` would use it all.
  budget_bracket(double base, double whole) : base_{base}, next_{(aim - base) * whole} {}

  [[nodiscard]] double next() const noexcept { return next_; }

  void record(double harm, double share_used) {
    const double excess = std::isnan(share_used) ? 1e9 : std::clamp(share_used - base_, 1e-9, 1e9);
    (share_used <= 1 ? passed_ : failed_) = trial{harm, excess};
    const double wanted = aim - base_;
    if (passed_.excess > 0 && failed_.excess > 0) {
      // Between the two, the share used is taken to be a power of the harm.
      const double place =
          std::log(wanted / passed_.excess) / std::log(failed_.excess / passed_.excess);
      next_ = passed_.harm * std::pow(failed_.harm / passed_.harm, std::clamp(place, 0.2, 0.8));
    } else {
      next_ = harm * std::clamp(wanted / excess, 0.1, failed_.excess > 0 ? 0.8 : 4.0);
    }
  }

 private:
  static constexpr double aim = 0.9;

  struct trial {
    double harm = 0;
    double excess = 0;  ///< Its share of the tolerance, less `base`. 0 until there is a trial.
  };

  double base_;
  double next_;
  trial passed_;
  trial failed_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_BUDGET_HPP
