// Copying a file into one that is yet to be published.
#ifndef MILLRACE_CORE_OS_FILE_COPY_HPP
#define MILLRACE_CORE_OS_FILE_COPY_HPP

#include <cstddef>
#include <cstdint>
#include <span>
#include <stop_token>
#include <vector>

#include "millrace/core/memory.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/core/progress.hpp"

namespace millrace::inline v1::detail {

/// Fills the empty `target` with all of `source`, and publishes it.
inline void publish_copy(const file& source, atomic_file& target, const progress_callback& report,
                         const std::stop_token& stop) {
  const std::uint64_t size = source.size();
  std::vector<std::byte> block(huge_page);
  while (const std::size_t count = source.read_up_to(target.appended(), block)) {
    throw_if_stopped(stop, "copying");
    target.append(std::span{block}.first(count));
    if (report) report({"copying bytes", target.appended(), size});
  }
  target.publish();
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_FILE_COPY_HPP
