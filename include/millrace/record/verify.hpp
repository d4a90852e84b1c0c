// Reading a whole dataset to find its damage.
#ifndef MILLRACE_RECORD_VERIFY_HPP
#define MILLRACE_RECORD_VERIFY_HPP

#include <cstddef>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/executor.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/core/thread_pool.hpp"
#include "millrace/record/source.hpp"

namespace millrace::inline v1 {

struct verify_options {
  progress_callback progress = {};  ///< Counts records.
  std::stop_token stop = {};
};

/// What `verify` found.
struct verification {
  std::vector<std::size_t> damaged = {};  ///< Record numbers, ascending.
  std::string problem = {};  ///< What is wrong with the first, or else with the file around them.

  [[nodiscard]] bool ok() const noexcept { return problem.empty(); }
};

namespace detail {

/// Calls `read` for each index below `count`, and notes those that are `errc::corrupt`.
verification find_damage(std::size_t count,
                         function_ref<void(std::span<const std::size_t>)> announce,
                         function_ref<void(std::size_t, read_buffer&)> read,
                         const verify_options& options, executor_ref threads);

}  // namespace detail

/// Reads every record and lists the damaged ones. Other failures, such as the disk's, are thrown.
/// A source that can check more has a member `verify(options, executor)`: a .mill file checks
/// every checksum and its content digest, whatever its Integrity policy.
template <source Source, executor Executor = thread_pool>
verification verify(const Source& data, const verify_options& options = {},
                    const Executor& threads = {}) {
  if constexpr (requires { data.verify(options, detail::executor_ref{threads}); }) {
    return data.verify(options, detail::executor_ref{threads});
  } else {
    return detail::find_damage(
        data.size(), [&](std::span<const std::size_t> run) { millrace::prefetch(data, run); },
        [&](std::size_t index, read_buffer& buffer) { (void)data.read(index, buffer); }, options,
        threads);
  }
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_VERIFY_HPP
