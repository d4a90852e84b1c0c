// Counting a classifier's right answers, where such a count means something.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_ACCURACY_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_ACCURACY_HPP

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace cli {

/// Folders 0, 1, 10, 2 and so on may stand for those numbers, or for their places in the order.
inline bool are_numbers_out_of_order(const std::vector<std::string>& classes) {
  const auto is_number = [](const std::string& name) {
    return !name.empty() && name.size() < 10 &&
           name.find_first_not_of("0123456789") == std::string::npos;
  };
  const auto by_value = [](const std::string& name) { return std::stoul(name); };
  return std::ranges::all_of(classes, is_number) && !std::ranges::is_sorted(classes, {}, by_value);
}

struct accuracy {
  /// The data's own. Names are taken to be in the order of the model's outputs.
  std::vector<std::string> classes;
  bool order_is_given = false;  ///< The user has said what that order is.

  std::size_t labelled = 0;
  std::size_t right = 0;
  std::string mismatch = {};  ///< Why the labels cannot be matched to the outputs.
  std::string not_a_number = {};

  void add(std::span<const float> scores, std::int64_t label, std::int64_t sample) {
    if (labelled++ == 0 && mismatch.empty()) mismatch = mismatch_of_names(scores.size());
    if (mismatch.empty() && static_cast<std::size_t>(label) >= scores.size()) {
      mismatch = "sample " + std::to_string(sample) + " has the label " + std::to_string(label) +
                 ", but the model has " + std::to_string(scores.size()) + " outputs";
    }
    if (not_a_number.empty() &&
        std::ranges::any_of(scores, [](float score) { return std::isnan(score); })) {
      not_a_number = "the model's output for sample " + std::to_string(sample) + " is NaN";
    }
    if (std::ranges::max_element(scores) - scores.begin() == label) ++right;
  }

 private:
  [[nodiscard]] std::string mismatch_of_names(std::size_t outputs) const {
    const std::string cure = "; name the model's classes, in its order, with --classes";
    if (!classes.empty() && classes.size() != outputs) {
      return "there are " + std::to_string(classes.size()) + " class names, but the model has " +
             std::to_string(outputs) + " outputs" + cure;
    }
    if (!order_is_given && are_numbers_out_of_order(classes)) {
      return "the class names are numbers that are out of order as text" + cure;
    }
    return {};
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_ACCURACY_HPP
