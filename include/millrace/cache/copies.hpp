// Choosing among identical files the one that is fastest to read. The page cache goes by file, so
// a warm copy does nothing for its twin unless it is read in the twin's place.
#ifndef MILLRACE_CACHE_COPIES_HPP
#define MILLRACE_CACHE_COPIES_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "millrace/cache/content_cache.hpp"
#include "millrace/cache/copies/content.hpp"
#include "millrace/cache/copies/known.hpp"
#include "millrace/core/atomic_file.hpp"
#include "millrace/core/page_cache.hpp"
#include "millrace/core/read_through.hpp"

namespace millrace::inline v1 {
namespace detail {

inline cache_key staged_key(const file& source, digest content) {
  return cache_key{is_mill(source) ? "staged.mill" : "staged"}.add("content", content);
}

/// What reading all of a file would take from its disk.
inline std::uint64_t absent_bytes(const file& source) {
  return source.size() - estimate_resident_bytes(source);
}

/// Those of `paths` that have at most `most` bytes absent, the warmest first.
inline std::vector<std::pair<std::uint64_t, std::filesystem::path>> warm_enough(
    const std::vector<std::filesystem::path>& paths, std::uint64_t most) {
  std::vector<std::pair<std::uint64_t, std::filesystem::path>> found;
  for (const std::filesystem::path& path : paths) {
    attempt([&] {
      const std::uint64_t absent = absent_bytes(file{path});
      if (absent <= most) found.emplace_back(absent, path);
    });
  }
  std::ranges::sort(found);
  return found;
}

inline void copy_through(const file& source, const std::filesystem::path& target,
                         const copy_search_options& options) {
  const std::uint64_t size = source.size();
  atomic_file output{target};
  read_through(source, [&](std::span<const std::byte> block) {
    throw_if_stopped(options.stop, "staging");
    output.append(block);
    if (options.progress) options.progress({"staging bytes", output.appended(), size});
  });
  output.publish();
}

/// The offset of a block in which two files of one size differ, among some spread over them.
inline std::optional<std::uint64_t> sampled_difference(const file& first, const file& second) {
  constexpr std::uint64_t samples = 32;  // Each costs a hard disk a seek.
  const std::uint64_t size = first.size();
  std::vector<std::byte> ours(std::min<std::uint64_t>(size, 4096));
  std::vector<std::byte> theirs(ours.size());
  advise_exact_reads(first);
  advise_exact_reads(second);
  for (std::uint64_t sample = 0; sample < samples; ++sample) {
    const std::uint64_t offset = (size - ours.size()) * sample / (samples - 1);
    first.read(offset, ours);
    second.read(offset, theirs);
    if (ours != theirs) return offset;
  }
  return std::nullopt;
}

}  // namespace detail

/// Makes the file at `path` known to `cache`, and returns the file to read in its place: a known,
/// identical one that needs at most half as much from its disk, or else a staged copy that needs
/// at most twice as much, or else `path`. A copy must be as it was when it was last read in full
/// and found identical. A .mill file is known by its stored digest; any other is hashed once.
inline std::filesystem::path warmest_copy(const std::filesystem::path& path, const any_cache& cache,
                                          const copy_search_options& options = {}) {
  const detail::file named{path};
  const detail::file_stamp stamp = named.stamp();
  const digest content = detail::claimed_content(named, cache, options);
  detail::known_copies known{cache, content};
  known.add(path, stamp);

  std::filesystem::path chosen = path;
  std::uint64_t absent = detail::absent_bytes(named);
  if (const auto staged = cache.find_file(detail::staged_key(named, content), options.stop)) {
    for (const auto& copy : detail::warm_enough({*staged}, 2 * absent)) {
      std::tie(absent, chosen) = copy;
    }
  }
  // A copy may be on a slower disk, so being a little warmer is not enough.
  for (const auto& [unused, copy] : detail::warm_enough(known.others(stamp), absent / 2)) {
    if (absent == 0 || !known.prove(copy, options)) continue;
    chosen = copy;
    break;
  }
  known.save();
  return chosen;
}

/// Copies the file at `path` onto the cache's disk, unless it is there, and returns the copy's
/// path. It is an entry like any other: it counts toward the size limit, and may be evicted.
inline std::filesystem::path staged_copy(const std::filesystem::path& path, const any_cache& cache,
                                         const copy_search_options& options = {}) {
  const detail::file named{path};
  if (named.size() > cache.max_bytes()) {
    detail::fail(errc::limit_exceeded, "cannot stage ", path.native(), ": it has ", named.size(),
                 " bytes, and the cache keeps ", cache.max_bytes(), "; raise the cache's limit");
  }
  const digest content = detail::claimed_content(named, cache, options);
  const auto write = [&](const std::filesystem::path& target) {
    detail::copy_through(named, target, options);
    if (!detail::holds_content(detail::file{target}, content, std::nullopt, options)) {
      detail::fail(errc::corrupt, "cannot stage ", path.native(),
                   ": it is damaged, or changed while it was copied");
    }
  };
  return cache.get_or_compute_file(detail::staged_key(named, content), write, options.stop);
}

/// Takes your word that `copy` is identical to `path`, and returns the file to read: `copy`, unless
/// `path` needs under half as much from its disk. `errc::mismatch` if their sizes or any of 32
/// sampled blocks differ; a difference elsewhere goes unseen.
inline std::filesystem::path vouched_copy(const std::filesystem::path& path,
                                          const std::filesystem::path& copy) {
  const detail::file named{path};
  const detail::file other{copy};
  const auto refuse = [&](const auto&... cause) {
    detail::fail(errc::mismatch, copy.native(), " is not the same as ", path.native(), ": ",
                 cause...);
  };
  if (other.size() != named.size()) refuse("it has ", other.size(), " bytes, not ", named.size());
  const bool named_is_warmer = detail::absent_bytes(named) < detail::absent_bytes(other) / 2;
  if (const auto offset = detail::sampled_difference(named, other)) {
    refuse("they differ in the block at offset ", *offset);
  }
  return named_is_warmer ? path : copy;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CACHE_COPIES_HPP
