// What `compress` is asked for, and what it reports.
#ifndef MILLRACE_COMPRESS_OPTIONS_HPP
#define MILLRACE_COMPRESS_OPTIONS_HPP

#include <cstddef>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "millrace/conv/plan.hpp"
#include "millrace/core/isa.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/net/graph.hpp"

namespace millrace::inline v1 {

struct compress_options {
  /// How far the answers may move: a classifier's loss of accuracy (0.01 by default), or any other
  /// model's root-mean-square error over its outputs' standard deviation (0.05).
  std::optional<double> tolerance = {};
  /// In place of a tolerance, the share of all weights to make zero, with the least error.
  std::optional<double> sparsity = {};
  /// Neighbouring input channels that are pruned together: 1 or 4. By default 4, which int8 runs
  /// best, but 1 with `float32` or `sparsity`.
  std::optional<std::size_t> group = {};
  bool float32 = false;  ///< Only prunes.
  /// The CPU to plan for, if it is not this one.
  std::optional<isa> instruction_set = {};
  progress_callback progress = {};
  std::stop_token stop = {};
};

/// What is done to one convolution or linear layer.
struct layer_choice {
  std::string name;                ///< Its node's.
  std::vector<std::size_t> shape;  ///< Of its weights, as in PyTorch: OIHW, or (outputs, inputs).
  precision_kind precision = precision_kind::float32;
  double sparsity = 0;    ///< The share of its weights that are zero, before any rounding to int8.
  std::size_t group = 1;  ///< As in `compress_options`.
};

/// Its figures are from held-out samples. No range or refit has seen them, but they chose among the
/// few plans that were tried.
struct compress_result {
  graph model;
  /// False if no faster model stays within the tolerance. `model` is then the one that was given.
  /// A fixed `sparsity` is always carried out.
  bool is_improved = false;
  double sparsity = 0;
  std::size_t held_out = 0;  ///< The number of those samples.
  double error = 0;          ///< As in `compress_options::tolerance`, for a classifier too.
  /// The share of a classifier's top answers that stay, and the loss of accuracy to expect.
  std::optional<double> agreement = {};
  std::optional<double> expected_loss = {};
  std::optional<double> accuracy_before = {};  ///< With labels.
  std::optional<double> accuracy_after = {};
  double seconds_before = 0;  ///< The best call, on one thread of this CPU.
  double seconds_after = 0;
  std::vector<layer_choice> layers = {};
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_COMPRESS_OPTIONS_HPP
