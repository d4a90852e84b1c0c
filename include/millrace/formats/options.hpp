// How a dataset is opened.
#ifndef MILLRACE_FORMATS_OPTIONS_HPP
#define MILLRACE_FORMATS_OPTIONS_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <vector>

#include "millrace/cache/content_cache.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/record/reader.hpp"
#include "millrace/remote/options.hpp"

namespace millrace::inline v1 {

/// Which file the records are read from, when a cache is given.
enum class copy_use {
  none,     ///< The named file.
  warmest,  ///< See `warmest_copy`. A file that is not .mill is hashed the first time.
  staged,   ///< The same, after `stage` has put a copy on the cache's disk.
};

struct open_options {
  /// Keeps indexes, digests, unpacked gzip files and the blocks of remote files. Without it, each
  /// opening makes or fetches them again.
  std::optional<any_cache> cache = {};
  copy_use copies = copy_use::warmest;
  /// For each file, one that you vouch is identical. It is read instead, unless less of it is in
  /// RAM. Only sizes and sampled blocks are compared, and no cache is needed.
  std::vector<std::filesystem::path> same_as = {};
  std::size_t max_record_bytes = reader_options{}.max_record_bytes;
  /// What one gzip file may expand to. By default 128 MiB, or 20 times its size if that is more.
  std::optional<std::uint64_t> max_unpacked_bytes = {};
  /// Count bytes. The dataset keeps both, for the hash that its first `identity()` may need.
  progress_callback progress = {};
  std::stop_token stop = {};
  remote_options remote = {};  ///< For URLs.
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_FORMATS_OPTIONS_HPP
