// How much of a file is in RAM, and putting it there or taking it out. For files of any format.
#ifndef MILLRACE_RECORD_RESIDENCY_HPP
#define MILLRACE_RECORD_RESIDENCY_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <stop_token>

#include "millrace/core/file.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/page_cache.hpp"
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
inline residency residency_of(const std::filesystem::path& path) {
  const detail::file opened{path};
  return {detail::resident_bytes(opened), opened.size()};
}

/// Reads the whole file into the page cache, and returns how much stayed there.
inline residency warm(const std::filesystem::path& path, const warm_options& options = {}) {
  constexpr std::size_t step = std::size_t{4} << 20U;
  const detail::file opened{path};
  const std::uint64_t size = opened.size();
  detail::scratch_buffer block;
  for (std::uint64_t done = 0; done < size;) {
    detail::throw_if_stopped(options.stop, "warming");
    const std::size_t count = std::min(step, size - done);
    opened.read(done, {block.reserve(count), count});
    done += count;
    if (options.progress) options.progress({"warming", done, size});
  }
  return residency_of(path);
}

/// Drops the file from the page cache, and returns how much stayed: pages that any process has
/// mapped do, so close `mapped` readers first. The file itself is not changed.
inline residency evict(const std::filesystem::path& path) {
  detail::drop_pages(detail::file{path});
  return residency_of(path);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_RESIDENCY_HPP
