// What a remote file holds, as a digest, and the local files that hold the same.
#ifndef MILLRACE_FORMATS_DETAIL_REMOTE_COPIES_HPP
#define MILLRACE_FORMATS_DETAIL_REMOTE_COPIES_HPP

#include <filesystem>
#include <optional>
#include <span>

#include "millrace/cache/detail/copies/candidates.hpp"
#include "millrace/cache/detail/copies/known.hpp"
#include "millrace/remote/storage.hpp"

namespace millrace::inline v1::detail {

/// Of the digest of all the file's bytes.
inline cache_key content_key(const remote_object& file) {
  return cache_key{"remote-digest"}.add("version", file.version());
}

/// The digest of the file's bytes. It is fetched whole, unless `cache` remembers the digest.
inline digest digest_of_large(const remote_object& file, const std::optional<any_cache>& cache,
                              const copy_search_options& options) {
  const auto hash_all = [&] {
    hasher sum;
    read_through(file, "hashing bytes", {options.progress, options.stop},
                 [&](std::span<const std::byte> piece) { sum.update(piece); });
    return sum.result();
  };
  return cache ? cache->get_or_compute(content_key(file), hash_all, options.stop) : hash_all();
}

/// The warmest of the local files that `cache` knows to have `content`. Any disk beats a server.
inline std::optional<std::filesystem::path> local_copy(digest content, const any_cache& cache,
                                                       const copy_search_options& options) {
  known_copies known{cache, content};
  std::optional<std::filesystem::path> chosen;
  for (const auto& [unused, copy] : warm_enough(known.others({}), UINT64_MAX)) {
    if (!known.prove(copy, options)) continue;
    chosen = copy;
    break;
  }
  known.save();
  return chosen;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_REMOTE_COPIES_HPP
