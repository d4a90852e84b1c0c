// A model's calibration samples: a bounded, uniform draw from all that were given.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_SAMPLES_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_SAMPLES_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "millrace/core/random.hpp"
#include "millrace/net/network_input.hpp"
#include "millrace/net/port.hpp"
#include "millrace/net/quantize.hpp"

namespace millrace::inline v1::detail {

/// The inputs of one call: one sample, or a batch if the model fixes the batch size.
struct calibration_sample {
  std::vector<network_input> inputs;
  std::size_t rows = 1;  ///< Those that were given. Copies of them fill a short batch.
  std::vector<std::int64_t> labels = {};  ///< One for each row of the batch, or none.
  std::size_t classes = 0;                ///< As in `class_labels`.
};

using sample_span = std::span<const calibration_sample>;

/// The fewest that can be parted for fitting and checking, if the batch size is fixed.
inline constexpr std::size_t least_calls = 4;

inline sample_span at_most(sample_span samples, std::size_t count) noexcept {
  return samples.first(std::min(count, samples.size()));
}

inline std::size_t rows_in(sample_span samples) noexcept {
  std::size_t rows = 0;
  for (const calibration_sample& sample : samples) rows += sample.rows;
  return rows;
}

/// A label for each of the model's `rows` of logits, or none if any label is not of its `classes`.
inline std::vector<std::size_t> labels_of(sample_span samples, std::size_t rows,
                                          std::size_t classes) {
  std::vector<std::size_t> labels;
  for (const calibration_sample& sample : samples) {
    if (sample.classes != 0 && sample.classes != classes) return {};
    for (const std::int64_t label : sample.labels) {
      if (label < 0 || std::cmp_greater_equal(label, classes)) return {};
      labels.push_back(static_cast<std::size_t>(label));
    }
  }
  if (labels.size() != rows) labels.clear();
  return labels;
}

/// Reservoir sampling. The samples are also shuffled, as a dataset may be sorted by class.
class sample_reservoir {
 public:
  /// Splits `inputs` into calls. An input whose leading dimension differs from the first input's,
  /// such as a table, goes whole into each call.
  static std::vector<calibration_sample> split(std::span<const network_input> inputs,
                                               const class_labels& answers,
                                               const std::vector<port>& ports) {
    const auto is_batched = [&](std::size_t i) {
      return !ports[i].shape.empty() && inputs[i].shape().size() == ports[i].shape.size() &&
             ports[i].shape[0] == ports[0].shape[0] && inputs[i].shape()[0] == inputs[0].shape()[0];
    };
    const bool has_rows =
        !inputs.empty() && inputs.size() == ports.size() && is_batched(0) && ports[0].shape[0] != 0;
    const std::size_t rows = has_rows ? inputs[0].shape()[0] : 1;
    const std::size_t each = has_rows && ports[0].shape[0] != varying ? ports[0].shape[0] : 1;
    const std::span labels = answers.indices;
    if (!labels.empty() && labels.size() != rows)
      fail(errc::mismatch, "there are ", labels.size(), " labels for ", rows, " samples");
    std::vector<calibration_sample> calls;
    for (std::size_t first = 0; first < rows; first += each) {
      calibration_sample& call = calls.emplace_back();
      call.rows = std::min(each, rows - first);
      call.classes = answers.classes;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        call.inputs.push_back(has_rows && is_batched(i) ? inputs[i].samples(first, each)
                                                        : inputs[i].copy());
      }
      for (std::size_t row = first; row < first + each && !labels.empty(); ++row)
        call.labels.push_back(labels[row % rows]);
    }
    return calls;
  }

  void add(calibration_sample sample) {
    for (const network_input& input : sample.inputs) check_values(input);
    const std::size_t place = random_.below(++seen_);
    if (!is_full()) {
      rows_ += sample.rows;
      for (const network_input& input : sample.inputs) bytes_ += input.bytes().size();
      kept_.push_back(std::move(sample));
      std::swap(kept_[place], kept_.back());
    } else if (place < kept_.size()) {
      kept_[place] = std::move(sample);
    }
  }

  [[nodiscard]] sample_span all() const noexcept { return kept_; }

 private:
  // The bytes hold 445 ImageNet crops in float32. More photos barely improve a refit.
  static constexpr std::size_t most_bytes = std::size_t{1} << 28U;
  static constexpr std::size_t least_samples = 64;
  static constexpr std::size_t most_samples = 4096;

  [[nodiscard]] bool is_full() const noexcept {
    const bool are_enough = rows_ >= least_samples && kept_.size() >= least_calls;
    return are_enough && (rows_ >= most_samples || bytes_ >= most_bytes);
  }

  /// Minus infinity passes, as attention masks hold it.
  void check_values(const network_input& input) const {
    if (input.kind() != element_kind::real) return;
    const std::span values{reinterpret_cast<const float*>(input.bytes().data()),
                           input.bytes().size() / sizeof(float)};
    if (!std::all_of(values.begin(), values.end(), [](float value) { return value < HUGE_VALF; }))
      fail(errc::invalid_argument, "calibration sample ", seen_, " is not finite");
  }

  std::vector<calibration_sample> kept_;
  std::size_t seen_ = 0;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
  random_stream random_{0};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_SAMPLES_HPP
