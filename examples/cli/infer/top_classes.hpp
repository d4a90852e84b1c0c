// The classes that a model scores highest for each sample.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_TOP_CLASSES_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_TOP_CLASSES_HPP

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <span>
#include <sstream>
#include <string>
#include <vector>
#include "../command.hpp"

namespace cli {

/// Scores that are not probabilities already are taken to be logits.
inline std::vector<double> probabilities(std::span<const float> scores) {
  std::vector<double> shares(scores.begin(), scores.end());
  const auto total = [&] { return std::accumulate(shares.begin(), shares.end(), 0.0); };
  const auto [least, most] = std::ranges::minmax(shares);
  if (least >= 0 && std::abs(total() - 1) < 1e-3) return shares;
  for (double& share : shares) share = std::exp(share - most);
  const double sum = total();
  for (double& share : shares) share /= sum;
  return shares;
}

struct top_classes {
  std::size_t count = 0;
  std::vector<std::string> names;  ///< Without them, a class is its number.
  json list = json::array();
  std::string text = {};

  void add(const std::string& sample, std::span<const float> scores) {
    if (!names.empty() && names.size() != scores.size()) {
      throw mr::error{mr::errc::mismatch, "there are " + std::to_string(names.size()) +
                                              " class names, but the model has " +
                                              std::to_string(scores.size()) + " outputs"};
    }
    const std::vector<double> shares = probabilities(scores);
    if (std::ranges::any_of(shares, [](double share) { return std::isnan(share); })) {
      throw mr::error{mr::errc::invalid_argument,
                      "the model's output for " + mr::printable(sample) + " is NaN or infinite"};
    }
    std::vector<std::size_t> order(shares.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::stable_sort(order, std::greater{},
                             [&](std::size_t index) { return scores[index]; });
    order.resize(std::min(count, order.size()));

    json top = json::array();
    std::ostringstream lines;
    lines << mr::printable(sample) << '\n' << std::fixed << std::setprecision(1);
    for (const std::size_t index : order) {
      const std::string name = names.empty() ? std::to_string(index) : names[index];
      top.push_back({{"class", name}, {"index", index}, {"score", shares[index]}});
      lines << std::setw(7) << 100 * shares[index] << "%  " << mr::printable(name) << '\n';
    }
    list.push_back({{"name", sample}, {"top", top}});
    text += lines.str();
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_TOP_CLASSES_HPP
