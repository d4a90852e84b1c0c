// The definitions behind compress.hpp.
#ifndef MILLRACE_COMPRESS_COMPRESS_IPP
#define MILLRACE_COMPRESS_COMPRESS_IPP

#include <cstddef>
#include <vector>

#include "millrace/compress/compress.hpp"
#include "millrace/compress/detail/job.hpp"
#include "millrace/core/detail/build_mode.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE compress_result compress(const calibrator& seen, const compress_options& options,
                                         const any_cache& cache) {
  const std::size_t group = options.group.value_or(options.float32 || options.sparsity ? 1 : 4);
  return detail::compress_job{data_of(seen), options, group, cache}.compress();
}

MILLRACE_INLINE std::vector<layer_choice> plan_pruning(const calibrator& seen, double work_removed,
                                                       const compress_options& options,
                                                       const any_cache& cache) {
  if (options.tolerance || options.sparsity)
    detail::fail(errc::invalid_argument, "a plan for training takes no `tolerance` or `sparsity`");
  compress_options with_share = options;
  with_share.sparsity = work_removed;
  const std::size_t group = options.group.value_or(options.float32 ? 1 : 4);
  return detail::compress_job{data_of(seen), with_share, group, cache}.plan_pruning(work_removed);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_COMPRESS_COMPRESS_IPP
