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

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_COPIES_CANDIDATES_HPP
