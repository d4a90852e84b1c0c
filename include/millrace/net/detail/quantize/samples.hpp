// A model's calibration samples: a bounded, uniform draw from all that were given.
#ifndef MILLRACE_NET_DETAIL_QUANTIZE_SAMPLES_HPP
#define MILLRACE_NET_DETAIL_QUANTIZE_SAMPLES_HPP

#include <algorithm>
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
  std::vector<std::int64_t> labels = {};  ///< One for each row of the batch, or none.
  std::size_t classes = 0;                ///< As in `class_labels`.
};

using sample_span = std::span<const calibration_sample>;

inline sample_span at_most(sample_span samples, std::size_t count) noexcept {
  return samples.first(std::min(count, samples.size()));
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
    const std::size_t place = random_.below(++seen_);
    if (!is_full()) {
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
    return kept_.size() == most_samples || (kept_.size() >= least_samples && bytes_ >= most_bytes);
  }

  std::vector<calibration_sample> kept_;
  std::size_t seen_ = 0;
  std::size_t bytes_ = 0;
  random_stream random_{0};
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_QUANTIZE_SAMPLES_HPP
