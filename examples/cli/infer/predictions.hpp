// What is gathered from a model's first output over an epoch.
#ifndef MILLRACE_EXAMPLES_CLI_INFER_PREDICTIONS_HPP
#define MILLRACE_EXAMPLES_CLI_INFER_PREDICTIONS_HPP

#include <algorithm>
#include <millrace/load.hpp>
#include <span>
#include <string>
#include <vector>
#include "accuracy.hpp"
#include "top_classes.hpp"

namespace cli {

struct predictions {
  accuracy score;
  top_classes top;
  bool keeps_values = false;
  std::vector<float> values = {};
  std::vector<std::size_t> shape = {0};

  /// `scores` may have more rows than the batch, for a model whose batch is fixed.
  template <class T>
  void add(const mr::batch<T>& batch, const mr::dynamic_tensor<float>& scores,
           const mr::any_source& data) {
    const std::size_t width = scores.size() / scores.shape(0);
    const std::size_t real = batch.size() - batch.padding;
    const std::size_t before = shape[0];
    shape.assign(scores.shape().begin(), scores.shape().end());
    shape[0] = before + real;
    const bool is_list =
        width == 1 || (width > 1 && std::ranges::count(shape.begin() + 1, shape.end(), width) != 0);
    const std::string no_list = "the model's first output is not one score for each class";
    if (!is_list && top.count != 0)
      throw mr::error{mr::errc::mismatch, no_list + ", so there is no --top"};
    if (keeps_values) values.insert(values.end(), scores.data(), scores.data() + real * width);
    const auto names = data.schema().find("name");
    const bool has_names = names && data.schema().fields[*names].kind == mr::field_kind::text;
    for (std::size_t i = 0; i < real; ++i) {
      const std::span row{scores.data() + i * width, width};
      if (batch.labels.size() != 0) score.add(row, batch.labels(i), batch.indices(i));
      if (top.count == 0) continue;
      top.add(has_names ? std::string{batch.value("name", i).text()}
                        : data.record_name(static_cast<std::size_t>(batch.indices(i))),
              row);
    }
    if (!is_list) score.mismatch = no_list;
  }

  /// That there is no accuracy is a failure only if nothing else was asked for.
  void write(report& result, bool has_other_results) const {
    result.data["samples"] = shape[0];
    if (top.count != 0) result.data["predictions"] = top.list;
    result.text = top.text + result.text;
    if (score.labelled == 0) return;
    if (!score.not_a_number.empty() || (!score.mismatch.empty() && !has_other_results)) {
      result.failure = "there is no accuracy: " +
                       (score.not_a_number.empty() ? score.mismatch : score.not_a_number);
    } else if (!score.mismatch.empty()) {
      result.text += "There is no accuracy: " + score.mismatch + "\n";
    } else {
      result.data["accuracy"] =
          static_cast<double>(score.right) / static_cast<double>(score.labelled);
      result.text += std::to_string(score.right) + " of " + std::to_string(score.labelled) +
                     " samples are classified right\n";
    }
  }
};

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INFER_PREDICTIONS_HPP
