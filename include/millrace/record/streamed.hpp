// The Storage for data that is larger than RAM, or on a hard disk or a network.
#ifndef MILLRACE_RECORD_STREAMED_HPP
#define MILLRACE_RECORD_STREAMED_HPP

#include <cstddef>
#include <filesystem>
#include <memory>

#include "millrace/record/detail/streamed_file.hpp"

namespace millrace::inline v1 {

/// Reads with system calls, so a failing or shrinking file is an exception. Ranges announced by
/// `prefetch` are read in blocks of up to 8 MiB, of which the latest `budget` bytes are kept.
/// From a fast disk they bypass the page cache, and so push nothing else out of RAM.
/// All files opened through one object and its copies share that budget.
class streamed {
 public:
  static constexpr std::size_t default_budget = std::size_t{256} << 20U;

  streamed() : streamed{default_budget} {}
  explicit streamed(std::size_t budget);

  // No move operations: a moved-from storage stays usable.
  streamed(const streamed&) = default;
  streamed& operator=(const streamed&) = default;
  ~streamed() = default;

  [[nodiscard]] std::size_t budget() const noexcept;

  [[nodiscard]] detail::streamed_file open(const std::filesystem::path& path) const {
    return {path, cache_};
  }

 private:
  std::shared_ptr<detail::stream_cache> cache_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_STREAMED_HPP
