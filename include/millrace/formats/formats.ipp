// The definitions behind formats.hpp.
#ifndef MILLRACE_FORMATS_FORMATS_IPP
#define MILLRACE_FORMATS_FORMATS_IPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/core/url.hpp"
#include "millrace/formats/detail/braces.hpp"
#include "millrace/formats/detail/opener.hpp"
#include "millrace/formats/detail/recognise.hpp"
#include "millrace/formats/open.hpp"

namespace millrace::inline v1 {

MILLRACE_INLINE std::vector<std::filesystem::path> expand_paths(
    std::span<const std::filesystem::path> paths) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& path : paths) {
    if (detail::stamp_of(path)) {
      files.push_back(path);
      continue;
    }
    for (std::string& name : detail::expand_braces(path.native())) {
      detail::check_scheme_is_known(name);
      files.emplace_back(std::move(name));
    }
  }
  return files;
}

MILLRACE_INLINE bool is_dataset(const std::filesystem::path& path) {
  const std::filesystem::path first = expand_paths({&path, 1}).front();
  if (is_url(first)) return true;
  if (std::error_code absent; !std::filesystem::is_regular_file(first, absent)) return false;
  const detail::located_file opened{detail::location{first}};
  detail::scanner start{opened, first};
  return detail::is_gzip(opened) || detail::recognise(start);
}

MILLRACE_INLINE std::optional<std::filesystem::path> find_unpacked(
    const std::filesystem::path& path, const any_cache& cache, const copy_search_options& options) {
  const detail::located_file named{detail::location{path}};
  if (!detail::is_gzip(named)) return std::nullopt;
  const cache_key key =
      detail::unpacked_key(detail::digest_of_large(*named.local(), cache, options));
  return cache.find_file(key, options.stop);
}

MILLRACE_ON_USE
MILLRACE_INLINE dataset open_dataset(std::span<const std::filesystem::path> paths,
                                     const open_options& options, const any_storage& storage) {
  const std::vector<std::filesystem::path> files = expand_paths(paths);
  std::vector<std::filesystem::path> same_as = expand_paths(options.same_as);
  if (!same_as.empty() && same_as.size() != files.size()) {
    detail::fail(errc::invalid_argument, "`same_as` must name one copy for each file, but names ",
                 same_as.size(), " for ", files.size());
  }
  if (options.copies == copy_use::staged && !options.cache) {
    detail::fail(errc::invalid_argument, "staging a dataset needs a cache");
  }
  if (std::any_of(same_as.begin(), same_as.end(), is_url)) {
    detail::fail(errc::invalid_argument, "`same_as` must name local files, not URLs");
  }
  same_as.resize(files.size());
  return detail::opener<>{files, options, storage}.open(same_as);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_FORMATS_FORMATS_IPP
