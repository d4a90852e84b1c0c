// How far a changed model's answers are from the original's, on some samples.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_JUDGE_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_JUDGE_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/net/detail/quantize/layers.hpp"
#include "millrace/net/detail/quantize/logits.hpp"
#include "millrace/net/detail/quantize/runner.hpp"

namespace millrace::inline v1::detail {

struct verdict {
  /// The worst judged tensor's mean squared error, over its variance.
  double squared_error = 0;
  // The rest are a classifier's.
  double agreement = 1;
  /// The expected loss of accuracy, taking the original's probabilities to be the truth.
  double expected_loss = 0;
  std::optional<double> accuracy = {};
  double sure_loss = 0;  ///< The loss of accuracy on the labels, less two standard errors.
};

/// It compares the real outputs, and also the outputs of the last layers. Those come before any
/// post-processing, which may put scores from 0 to 1 into one tensor with boxes in pixels.
class judge {
 public:
  judge(const dataflow& original, std::span<const graph_layer> layers, sample_span samples,
        const sample_runner& runner, std::string_view stage)
      : samples_{samples}, runner_{runner} {
    for (std::size_t i = 0; i < original.outputs.size(); ++i) {
      if (original.outputs[i].kind == element_kind::real)
        judged_.push_back(original.output_values[i]);
    }
    outputs_ = judged_.size();
    add_last_layers(original, layers);
    expected_ = results_of(original, stage);
    if (original.outputs.size() == 1 && outputs_ == 1 && judged_.size() == 2) look_for_classes();
  }

  /// Whether the one output is the last layer's confident logits or their softmax. A model that is
  /// not sure to be a classifier is held to the stricter bound on its error.
  [[nodiscard]] bool is_classifier() const noexcept { return is_classifier_; }

  [[nodiscard]] verdict original() const { return compare(expected_); }

  [[nodiscard]] verdict operator()(dataflow changed, std::string_view stage = {}) const {
    return compare(results_of(std::move(changed), stage));
  }

 private:
  /// One tensor over all samples.
  struct result {
    std::vector<float> values;
    std::size_t columns = 0;  ///< 0 unless each sample has one row.
  };
  using results = std::vector<result>;

  static constexpr std::size_t most_values = 32768;  ///< Kept of a tensor, for each sample.
  static constexpr std::size_t least_rows_for_a_variance = 16;
  /// Logits that are further below the top one are too unlikely to overtake it.
  static constexpr double rival_margin = 3;

  static logit_rows logits(const results& all) noexcept {
    return {all.back().values, all.back().columns};
  }

  void add_last_layers(const dataflow& flow, std::span<const graph_layer> layers) {
    std::vector<bool> feeds_a_layer(flow.constants.size());
    for (const graph_layer& layer : layers) feeds_a_layer[layer.input] = true;
    for (std::size_t index = flow.nodes.size(); index-- > 0;) {
      const node& each = flow.nodes[index];
      const auto feeds = [&](value_id value) { return value != no_value && feeds_a_layer[value]; };
      if (std::none_of(each.outputs.begin(), each.outputs.end(), feeds)) continue;
      for (const value_id input : each.inputs) {
        if (input != no_value) feeds_a_layer[input] = true;
      }
    }
    for (const graph_layer& layer : layers) {
      if (!feeds_a_layer[layer.output]) judged_.push_back(layer.output);
    }
  }

  [[nodiscard]] results results_of(dataflow flow, std::string_view stage) const {
    flow.output_values = judged_;
    flow.outputs.assign(judged_.size(), {});
    results all(judged_.size());
    std::vector<float> whole;
    runner_.run(stage, std::move(flow), samples_, [&](std::size_t, const network_call& call) {
      for (std::size_t i = 0; i < all.size(); ++i) {
        const dims& shape = call.output_shape(i);
        whole.resize(element_count(shape));
        call.copy_output(i, whole);
        const bool has_rows = shape.size() > 1 && shape[0] * shape[1] == whole.size();
        all[i].columns = has_rows ? shape[1] : 0;
        const std::size_t kept = has_rows ? whole.size() : std::min(whole.size(), most_values);
        random_stream random{i};
        for (std::size_t n = 0; n < kept; ++n)
          all[i].values.push_back(whole[kept == whole.size() ? n : random.below(whole.size())]);
      }
    });
    return all;
  }

  void look_for_classes() {
    const logit_rows scores = logits(expected_);
    const result& output = expected_[0];
    if (scores.classes < 2 || output.columns != scores.classes ||
        output.values.size() != scores.values.size())
      return;
    bool is_bare = true;
    bool is_softmax = true;
    for (std::size_t row = 0; row < scores.size(); ++row) {
      const std::size_t top = row * scores.classes + scores.top(row);
      const auto is_output = [&](double value) {
        return std::abs(output.values[top] - value) <= 1e-3;
      };
      is_bare &= is_output(scores.values[top]);
      is_softmax &=
          is_output(scores.confidence(row)) || is_output(std::log(scores.confidence(row)));
    }
    if (!is_bare && !is_softmax) return;
    labels_ = labels_of(samples_, scores.size(), scores.classes);
    const double chance = 1 / static_cast<double>(scores.classes);
    const bool follows_labels = original().accuracy.value_or(0) >= (1 + chance) / 2;
    is_classifier_ = scores.mean_confidence() >= 0.5 &&
                     (is_softmax || follows_labels || scores.have_clear_winners());
  }

  /// The mean, over `columns` interleaved series, of each one's squared error over its variance.
  static double squared_error_of(const result& expected, const result& found, std::size_t columns) {
    double total = 0;
    for (std::size_t column = 0; column < columns; ++column) {
      double count = 0;
      double sum = 0;
      double squares = 0;
      double error = 0;
      for (std::size_t i = column; i < expected.values.size(); i += columns) {
        const double wanted = expected.values[i];
        if (!std::isfinite(wanted)) continue;
        ++count;
        sum += wanted;
        squares += wanted * wanted;
        error += (found.values[i] - wanted) * (found.values[i] - wanted);
      }
      if (std::isnan(error)) return std::numeric_limits<double>::infinity();
      // The floor lets float32's rounding pass in an output that does not vary.
      if (error != 0) total += error / std::max(squares - sum * sum / count, 1e-8 * squares);
    }
    return total / static_cast<double>(columns);
  }

  /// Each column of a regression's last layer is a quantity with its own offset and unit.
  [[nodiscard]] std::size_t series_in(std::size_t tensor) const noexcept {
    const auto& [values, columns] = expected_[tensor];
    const bool has_rows = columns != 0 && values.size() >= least_rows_for_a_variance * columns;
    return !is_classifier_ && tensor >= outputs_ && has_rows ? columns : 1;
  }

  [[nodiscard]] verdict compare(const results& found) const {
    verdict made;
    for (std::size_t i = 0; i < found.size(); ++i) {
      made.squared_error =
          std::max(made.squared_error, squared_error_of(expected_[i], found[i], series_in(i)));
    }
    if (is_classifier_) compare_answers(logits(found), made);
    if (!labels_.empty()) compare_with_labels(logits(found), made);
    return made;
  }

  /// Few answers change among a hundred samples, too few to count. But a margin that moves by d
  /// costs p q / (p + q) d^2 / 4 on average, where p and q are the two classes' probabilities, and
  /// that sum has far less variance. The answers that do change are a lower bound.
  void compare_answers(const logit_rows& found, verdict& made) const {
    const logit_rows wanted = logits(expected_);
    double same = 0;
    double smooth = 0;
    double observed = 0;
    for (std::size_t row = 0; row < wanted.size(); ++row) {
      const std::span before = wanted[row];
      const std::span after = found[row];
      const std::size_t top = wanted.top(row);
      const double probability = wanted.confidence(row);
      for (std::size_t rival = 0; rival < before.size(); ++rival) {
        const double margin = before[top] - before[rival];
        const double moved = after[top] - after[rival] - margin;
        if (margin < rival_margin)
          smooth += probability / (1 + std::exp(margin)) * moved * moved / 4;
      }
      same += found.top(row) == top ? 1 : 0;
      observed += probability * (1 - std::exp(before[found.top(row)] - before[top]));
    }
    const auto rows = static_cast<double>(wanted.size());
    made.agreement = same / rows;
    made.expected_loss = std::min(std::max(smooth, observed) / rows, wanted.mean_confidence());
  }

  void compare_with_labels(const logit_rows& found, verdict& made) const {
    double right = 0;
    double lost = 0;
    double won = 0;
    for (std::size_t row = 0; row < labels_.size(); ++row) {
      const bool was_right = logits(expected_).top(row) == labels_[row];
      const bool is_right = found.top(row) == labels_[row];
      right += is_right ? 1 : 0;
      lost += was_right && !is_right ? 1 : 0;
      won += is_right && !was_right ? 1 : 0;
    }
    const auto rows = static_cast<double>(labels_.size());
    made.accuracy = right / rows;
    made.sure_loss = (lost - won - 2 * std::sqrt(lost + won)) / rows;
  }

  sample_span samples_;
  const sample_runner& runner_;
  std::vector<value_id> judged_;  ///< The real outputs, then the last layers' outputs.
  std::size_t outputs_ = 0;       ///< The number of the former.
  std::vector<std::size_t> labels_;
  results expected_;
  bool is_classifier_ = false;
};

/// How far answers may move.
class tolerance_check {
 public:
  /// `given` is a classifier's loss of accuracy, or any other model's relative error.
  tolerance_check(std::optional<double> given, bool is_classifier)
      : limit_{given.value_or(is_classifier ? 0.01 : 0.05)}, is_classifier_{is_classifier} {}

  /// The share of the tolerance that `found` uses. It grows in proportion to the squared error.
  [[nodiscard]] double share_used(const verdict& found) const noexcept {
    return std::max(found.squared_error / squared_error(),
                    std::max(found.expected_loss, found.sure_loss) / limit_);
  }

  /// The largest that passes. Samples with no close rivals show no loss, so a classifier's error is
  /// bounded too: by 30% for a loss of one point.
  [[nodiscard]] double squared_error() const noexcept {
    return is_classifier_ ? 9 * limit_ : limit_ * limit_;
  }

 private:
  double limit_;
  bool is_classifier_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_JUDGE_HPP
