// How far a changed model's answers are from the original's, on some samples.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_JUDGE_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_JUDGE_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/net/detail/quantize/layers.hpp"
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
    const bool has_one_output = original.outputs.size() == 1 && judged_.size() == 1;
    add_last_layers(original, layers);
    expected_ = results_of(original, stage);
    is_classifier_ = has_one_output && judged_.size() == 2 && gives_confident_scores();
  }

  /// Whether the output is the last layer's logits or their softmax, with one row for a sample, and
  /// the top class has half of the probability on average, as it has not in an embedding.
  [[nodiscard]] bool is_classifier() const noexcept { return is_classifier_; }

  /// The number of samples, with each row of a fixed batch counted.
  [[nodiscard]] std::size_t rows() const noexcept {
    return is_classifier_ ? logits(expected_).values.size() / logits(expected_).classes
                          : samples_.size();
  }

  [[nodiscard]] verdict original() const { return compare(expected_); }

  [[nodiscard]] verdict operator()(dataflow changed, std::string_view stage = {}) const {
    return compare(results_of(std::move(changed), stage));
  }

 private:
  /// One tensor over all samples.
  struct result {
    std::vector<float> values;
    std::size_t classes = 0;  ///< 0 unless each sample has one row of scores.
  };
  using results = std::vector<result>;
  using scores = std::span<const float>;

  static constexpr std::size_t most_values = 32768;  ///< Kept of a tensor, for each sample.
  /// Logits that are further below the top one are too unlikely to overtake it.
  static constexpr double rival_margin = 3;

  static const result& logits(const results& all) noexcept { return all.back(); }
  static scores row_of(const result& tensor, std::size_t row) noexcept {
    return scores{tensor.values}.subspan(row * tensor.classes, tensor.classes);
  }
  static std::size_t top_of(scores row) noexcept {
    return static_cast<std::size_t>(std::max_element(row.begin(), row.end()) - row.begin());
  }
  static double top_probability(scores row) noexcept {
    double total = 0;
    for (const float top = row[top_of(row)]; const float logit : row)
      total += std::exp(logit - top);
    return 1 / total;
  }

  void add_last_layers(const dataflow& flow, std::span<const graph_layer> layers) {
    std::vector<bool> feeds_a_layer(flow.constants.size());
    for (const graph_layer& layer : layers) feeds_a_layer[layer.input] = true;
    for (auto each = flow.nodes.rbegin(); each != flow.nodes.rend(); ++each) {
      const auto feeds = [&](value_id value) { return value != no_value && feeds_a_layer[value]; };
      if (std::none_of(each->outputs.begin(), each->outputs.end(), feeds)) continue;
      for (const value_id input : each->inputs) {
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
        all[i].classes = has_rows ? shape[1] : 0;
        const std::size_t kept = has_rows ? whole.size() : std::min(whole.size(), most_values);
        random_stream random{i};
        for (std::size_t n = 0; n < kept; ++n)
          all[i].values.push_back(whole[kept == whole.size() ? n : random.below(whole.size())]);
      }
    });
    return all;
  }

  [[nodiscard]] bool gives_confident_scores() const {
    const result& output = expected_[0];
    if (output.classes < 2 || output.classes != logits(expected_).classes ||
        output.values.size() != logits(expected_).values.size())
      return false;
    const std::size_t count = output.values.size() / output.classes;
    double confidence = 0;
    for (std::size_t row = 0; row < count; ++row) {
      const scores before = row_of(logits(expected_), row);
      const std::size_t top = top_of(before);
      const double probability = top_probability(before);
      const auto is_output = [found = row_of(output, row)[top]](double wanted) {
        return std::abs(found - wanted) <= 1e-3;
      };
      if (!is_output(before[top]) && !is_output(probability) && !is_output(std::log(probability)))
        return false;
      confidence += probability;
    }
    return 2 * confidence >= static_cast<double>(count);
  }

  static double squared_error_of(const result& expected, const result& found) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double error = 0;
    for (std::size_t i = 0; i < expected.values.size(); ++i) {
      const double wanted = expected.values[i];
      if (!std::isfinite(wanted)) continue;
      ++count;
      sum += wanted;
      squares += wanted * wanted;
      error += (found.values[i] - wanted) * (found.values[i] - wanted);
    }
    if (std::isnan(error)) return std::numeric_limits<double>::infinity();
    // The floor serves an output that hardly varies.
    return error == 0 ? 0 : error / std::max(squares - sum * sum / count, 1e-4 * squares);
  }

  [[nodiscard]] verdict compare(const results& found) const {
    verdict made;
    for (std::size_t i = 0; i < found.size(); ++i)
      made.squared_error = std::max(made.squared_error, squared_error_of(expected_[i], found[i]));
    if (is_classifier_) compare_answers(logits(found), made);
    if (is_classifier_) compare_with_labels(logits(found), made);
    return made;
  }

  /// Few answers change among a hundred samples, too few to count. But a margin that moves by d
  /// costs p q / (p + q) d^2 / 4 on average, where p and q are the two classes' probabilities, and
  /// that sum has far less variance. The answers that do change are a lower bound.
  void compare_answers(const result& found, verdict& made) const {
    double same = 0;
    double smooth = 0;
    double observed = 0;
    for (std::size_t row = 0; row < rows(); ++row) {
      const scores before = row_of(logits(expected_), row);
      const scores after = row_of(found, row);
      const std::size_t top = top_of(before);
      const double probability = top_probability(before);
      for (std::size_t rival = 0; rival < before.size(); ++rival) {
        const double margin = before[top] - before[rival];
        const double moved = after[top] - after[rival] - margin;
        if (margin < rival_margin)
          smooth += probability / (1 + std::exp(margin)) * moved * moved / 4;
      }
      same += top_of(after) == top ? 1 : 0;
      observed += probability * (1 - std::exp(before[top_of(after)] - before[top]));
    }
    made.agreement = same / static_cast<double>(rows());
    made.expected_loss = std::max(smooth, observed) / static_cast<double>(rows());
  }

  void compare_with_labels(const result& found, verdict& made) const {
    double right = 0;
    double lost = 0;
    double won = 0;
    std::size_t row = 0;
    for (const calibration_sample& sample : samples_) {
      if (sample.labels.size() * samples_.size() != rows()) return;
      if (sample.classes != 0 && sample.classes != found.classes) return;
      for (const std::int64_t label : sample.labels) {
        if (label < 0 || std::cmp_greater_equal(label, found.classes)) return;
        const bool was_right = std::cmp_equal(top_of(row_of(logits(expected_), row)), label);
        const bool is_right = std::cmp_equal(top_of(row_of(found, row++)), label);
        right += is_right ? 1 : 0;
        lost += was_right && !is_right ? 1 : 0;
        won += is_right && !was_right ? 1 : 0;
      }
    }
    made.accuracy = right / static_cast<double>(rows());
    made.sure_loss = (lost - won - 2 * std::sqrt(lost + won)) / static_cast<double>(rows());
  }

  sample_span samples_;
  const sample_runner& runner_;
  std::vector<value_id> judged_;  ///< The real outputs, then the last layers' outputs.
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
