// Choosing among identical files the one that is fastest to read. The page cache goes by file, so
// a warm copy does nothing for its twin unless it is read in the twin's place.
#ifndef MILLRACE_CACHE_COPIES_HPP
#define MILLRACE_CACHE_COPIES_HPP

#include <filesystem>

#include "millrace/cache/content_cache.hpp"
#include "millrace/cache/options.hpp"
#include "millrace/core/detail/build_mode.hpp"

namespace millrace::inline v1 {

/// Makes the file at `path` known to `cache`, and returns the file to read in its place: a known,
/// identical one that needs at most half as much from its disk, or else a staged copy that needs
/// at most twice as much, or else `path`. A copy must be as it was when it was last read in full
/// and found identical. A .mill file is known by its stored digest; any other is hashed once.
std::filesystem::path warmest_copy(const std::filesystem::path& path, const any_cache& cache,
                                   const copy_search_options& options = {});

/// Copies the file at `path` onto the cache's disk, unless it is there, and returns the copy's
/// path. It is an entry like any other: it counts toward the size limit, and may be evicted.
std::filesystem::path staged_copy(const std::filesystem::path& path, const any_cache& cache,
                                  const copy_search_options& options = {});

/// Takes your word that `copy` is identical to `path`, and returns the file to read: `copy`, unless
/// `path` needs under half as much from its disk. `errc::mismatch` if their sizes or any of 32
/// sampled blocks differ; a difference elsewhere goes unseen.
std::filesystem::path vouched_copy(const std::filesystem::path& path,
                                   const std::filesystem::path& copy);

}  // namespace millrace::inline v1

#endif  // MILLRACE_CACHE_COPIES_HPP
