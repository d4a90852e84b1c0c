// How much of a file is in RAM, and putting it there or taking it out. For files of any format.
#ifndef MILLRACE_RECORD_RESIDENCY_HPP
#define MILLRACE_RECORD_RESIDENCY_HPP

#include <cstdint>
#include <filesystem>
#include <stop_token>

#include "millrace/core/progress.hpp"

namespace millrace::inline v1 {

/// How much of a file the page cache holds.
struct residency {
  std::uint64_t resident_bytes = 0;
  std::uint64_t bytes = 0;

  /// From 0 to 1. An empty file is all there.
  [[nodiscard]] double share() const noexcept {
    return bytes == 0 ? 1.0 : static_cast<double>(resident_bytes) / static_cast<double>(bytes);
  }
};

struct warm_options {
  progress_callback progress = {};  ///< Counts bytes.
  std::stop_token stop = {};
};

/// Exact to the page for a file that the user owns or may write. Linux hides that for other files,
/// so theirs is estimated from 256 pages, or is 0 on a file system that allows no such probe.
residency residency_of(const std::filesystem::path& path);

/// Reads the whole file into the page cache, and returns how much stayed there.
residency warm(const std::filesystem::path& path, const warm_options& options = {});

/// Drops the file from the page cache, and returns how much stayed: pages that any process has
/// mapped do, so close `mapped` readers first. The file itself is not changed.
residency evict(const std::filesystem::path& path);

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_RESIDENCY_HPP
