// Weighing, comparing and making the copies of a file.
#ifndef MILLRACE_CACHE_DETAIL_COPIES_CANDIDATES_HPP
#define MILLRACE_CACHE_DETAIL_COPIES_CANDIDATES_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "millrace/cache/detail/copies/content.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/core/os/page_cache.hpp"
#include "millrace/core/os/read_through.hpp"

namespace millrace::inline v1::detail {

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
  std::sort(found.begin(), found.end());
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

inline void check_fits_cache(const std::filesystem::path& path, std::uint64_t size,
                             const any_cache& cache) {
  if (size <= cache.max_bytes()) return;
  fail(errc::limit_exceeded, "cannot stage ", path.native(), ": it has ", size,
       " bytes, and the cache keeps ", cache.max_bytes(), "; raise the cache's limit");
}

/// `errc::mismatch` if the files differ in size, or in any of some blocks spread over them.
/// `File` has the `path`, `size` and `read` of `file`.
template <class File>
void check_samples_agree(const File& named, const file& copy) {
  constexpr std::uint64_t samples = 32;  // Each costs a hard disk a seek.
  const auto refuse = [&](const auto&... cause) {
    fail(errc::mismatch, copy.path().native(), " is not the same as ", named.path().native(), ": ",
         cause...);
  };
  const std::uint64_t size = named.size();
  if (copy.size() != size) refuse("it has ", copy.size(), " bytes, not ", size);
  std::vector<std::byte> ours(std::min<std::uint64_t>(size, 4096));
  std::vector<std::byte> theirs(ours.size());
  advise_exact_reads(copy);
  for (std::uint64_t sample = 0; sample < samples; ++sample) {
    const std::uint64_t offset = (size - ours.size()) * sample / (samples - 1);
    named.read(offset, ours);
    copy.read(offset, theirs);
    if (ours != theirs) refuse("they differ in the block at offset ", offset);
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_COPIES_CANDIDATES_HPP
