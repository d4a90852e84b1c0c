// Rows of logits, and the signs that tell them from a regression's outputs or an embedding.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_LOGITS_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_LOGITS_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace millrace::inline v1::detail {

/// One row for each sample.
struct logit_rows {
  std::span<const float> values;
  std::size_t classes;

  [[nodiscard]] std::size_t size() const noexcept { return values.size() / classes; }
  [[nodiscard]] std::span<const float> operator[](std::size_t row) const noexcept {
    return values.subspan(row * classes, classes);
  }

  [[nodiscard]] std::size_t top(std::size_t row) const noexcept {
    const std::span logits = (*this)[row];
    return static_cast<std::size_t>(std::max_element(logits.begin(), logits.end()) -
                                    logits.begin());
  }

  /// The softmax of the top class.
  [[nodiscard]] double confidence(std::size_t row) const noexcept {
    double total = 0;
    for (const float highest = (*this)[row][top(row)]; const float logit : (*this)[row])
      total += std::exp(logit - highest);
    return 1 / total;
  }

  [[nodiscard]] double mean_confidence() const noexcept {
    double total = 0;
    for (std::size_t row = 0; row < size(); ++row) total += confidence(row);
    return total / static_cast<double>(size());
  }

  /// Whether the rows look as training by cross-entropy leaves them: the top class differs between
  /// samples, and stands further above the rest than the largest of so many normal values does.
  [[nodiscard]] bool have_clear_winners() const {
    // Among fewer, no value can stand out by much.
    constexpr std::size_t least_classes = 8;
    // Normal values give 0.55 to 1, a ten-class model about 0.25, and ImageNet's almost 0.
    constexpr double most_expected_above = 0.4;
    if (classes < least_classes) return false;
    std::vector<std::size_t> wins(classes);
    double expected_above = 0;
    for (std::size_t row = 0; row < size(); ++row) {
      ++wins[top(row)];
      expected_above +=
          static_cast<double>(classes) * std::erfc(top_z_score(row) / std::sqrt(2)) / 2;
    }
    return 2 * *std::max_element(wins.begin(), wins.end()) <= size() &&
           expected_above <= most_expected_above * static_cast<double>(size());
  }

 private:
  [[nodiscard]] double top_z_score(std::size_t row) const noexcept {
    const std::span logits = (*this)[row];
    const auto count = static_cast<double>(classes);
    const double mean = std::accumulate(logits.begin(), logits.end(), 0.0) / count;
    double squares = 0;
    for (const float logit : logits) squares += (logit - mean) * (logit - mean);
    return (logits[top(row)] - mean) / std::sqrt(squares / count);
  }
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_LOGITS_HPP
