// The options of a cache, and of the search for identical copies.
#ifndef MILLRACE_CACHE_OPTIONS_HPP
#define MILLRACE_CACHE_OPTIONS_HPP

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>

#include "millrace/core/progress.hpp"

namespace millrace::inline v1 {

struct cache_options {
  /// By default `$XDG_CACHE_HOME/millrace`, or `~/.cache/millrace`. Created at the first write.
  /// With no home folder either, the cache holds nothing and cannot be written.
  std::filesystem::path folder = {};
  /// By default the limit saved in the folder by `save_max_bytes`, or else 32 GiB.
  std::optional<std::uint64_t> max_bytes = {};
  /// How long to wait for a process that has claimed some work and shows no sign of life.
  std::chrono::milliseconds patience = std::chrono::seconds{10};
};

struct copy_search_options {
  progress_callback progress = {};  ///< For hashing, verifying and staging.
  std::stop_token stop = {};
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_CACHE_OPTIONS_HPP
