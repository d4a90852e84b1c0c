// How far a changed model's first output is from that of the model as it was given.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_AGREEMENT_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_AGREEMENT_HPP

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <span>
#include <sstream>
#include "../command.hpp"

namespace cli {

struct agreement {
  std::size_t rows = 0;
  std::size_t same = 0;  ///< Rows whose largest value is in the same place.
  double largest_change = 0;
  double largest_value = 0;

  void add(std::span<const float> before, std::span<const float> after, std::size_t width) {
    for (std::size_t first = 0; first < before.size(); first += width, ++rows) {
      const auto best = [&](std::span<const float> all) {
        return std::ranges::max_element(all.subspan(first, width)) - all.begin();
      };
      same += best(before) == best(after) ? 1U : 0U;
    }
    for (std::size_t i = 0; i < before.size(); ++i) {
      largest_change = std::max<double>(largest_change, std::abs(before[i] - after[i]));
      largest_value = std::max<double>(largest_value, std::abs(before[i]));
    }
  }

  void write(report& result, double seconds_before) const {
    const double change = largest_change == 0 ? 0 : largest_change / largest_value;
    result.data.update(
        {{"agreement", rows == 0 ? 1 : static_cast<double>(same) / static_cast<double>(rows)},
         {"largest_change", change},
         {"seconds_as_given", seconds_before}});
    std::ostringstream text;
    text << std::fixed << std::setprecision(2) << "That is "
         << seconds_before / result.data["seconds"].get<double>()
         << " times as fast as the model as given. The top answer is the same for " << same
         << " of " << rows << ", and values move by up to " << std::setprecision(1) << 100 * change
         << "% of the largest.\n";
    result.text += text.str();
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_AGREEMENT_HPP
