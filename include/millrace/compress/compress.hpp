// From a trained model and typical inputs to a faster model of about the same accuracy.
#ifndef MILLRACE_COMPRESS_COMPRESS_HPP
#define MILLRACE_COMPRESS_COMPRESS_HPP

#include <utility>
#include <vector>

#include "millrace/cache/content_cache.hpp"
#include "millrace/compress/options.hpp"
#include "millrace/net/quantize.hpp"

namespace millrace::inline v1 {

/// Quantises and prunes the graph of `seen`, with no retraining, and checks the result on a quarter
/// of its samples. It takes minutes. The samples' statistics are kept in `cache`, so that other
/// options cost less. The model is the same bits for any number of threads.
/// A classifier needs 64 samples and any other model 32: fewer are `errc::invalid_argument`.
compress_result compress(const calibrator& seen, const compress_options& options = {},
                         const any_cache& cache = content_cache<>{});

/// `batches` is a range of tensors, or a loader's epoch.
template <class Batches>
compress_result compress(graph model, Batches&& batches, const compress_options& options = {},
                         const any_cache& cache = content_cache<>{}) {
  calibrator seen{std::move(model)};
  seen.add_all(batches);
  return compress(seen, options, cache);
}

/// For pruning during training: each layer's share of zeros and their pattern, such that the share
/// `work_removed` of the multiplications goes, where that saves the most time for the least error.
/// `options` can have no `tolerance` or `sparsity`.
std::vector<layer_choice> plan_pruning(const calibrator& seen, double work_removed,
                                       const compress_options& options = {},
                                       const any_cache& cache = content_cache<>{});

}  // namespace millrace::inline v1

#endif  // MILLRACE_COMPRESS_COMPRESS_HPP
