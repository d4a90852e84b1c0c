// Opening a dataset by what its files hold, whatever they are called.
#ifndef MILLRACE_FORMATS_OPEN_HPP
#define MILLRACE_FORMATS_OPEN_HPP

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/folder.hpp"
#include "millrace/formats/braces.hpp"
#include "millrace/formats/dataset.hpp"
#include "millrace/formats/opener.hpp"
#include "millrace/formats/options.hpp"
#include "millrace/formats/recognise.hpp"
#include "millrace/record/any_storage.hpp"

namespace millrace::inline v1 {

/// `paths`, with braces such as `train-{000..146}.tar` expanded where no file has that very name.
inline std::vector<std::filesystem::path> expand_paths(
    std::span<const std::filesystem::path> paths) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& path : paths) {
    if (detail::stamp_of(path)) {
      files.push_back(path);
      continue;
    }
    for (std::string& name : detail::expand_braces(path.native())) {
      files.emplace_back(std::move(name));
    }
  }
  return files;
}

/// Whether `path` is meant for `open_dataset`, and is not, say, a folder or a manifest. Any gzip
/// file is taken to be. Where `path` has braces, its first file decides.
inline bool is_dataset(const std::filesystem::path& path) {
  const std::filesystem::path first = expand_paths({&path, 1}).front();
  if (std::error_code absent; !std::filesystem::is_regular_file(first, absent)) return false;
  const detail::file opened{first};
  detail::scanner start{opened, first};
  return detail::is_gzip(opened) || detail::recognise(start);
}

/// The entry in which `cache` holds the gzipped file at `path` unpacked, if there is one.
/// Nothing is unpacked, but a gzipped file is hashed unless the cache remembers it.
inline std::optional<std::filesystem::path> find_unpacked(const std::filesystem::path& path,
                                                          const any_cache& cache,
                                                          const copy_search_options& options = {}) {
  const detail::file named{path};
  if (!detail::is_gzip(named)) return std::nullopt;
  const cache_key key = detail::unpacked_key(detail::digest_of_large(named, cache, options));
  return cache.find_file(key, options.stop);
}

/// Opens files of any `data_format`, plain or gzipped, as one dataset that is read in place.
/// Their fields must agree, except that WebDataset shards get every field that any of them has.
/// Damage to a file's structure is `errc::corrupt`, with the file and the offset.
inline dataset open_dataset(std::span<const std::filesystem::path> paths,
                            const open_options& options = {}, const any_storage& storage = {}) {
  const std::vector<std::filesystem::path> files = expand_paths(paths);
  std::vector<std::filesystem::path> same_as = expand_paths(options.same_as);
  if (!same_as.empty() && same_as.size() != files.size()) {
    detail::fail(errc::invalid_argument,
                 "same_as (--same-as) must name one copy for each file, but ", "names ",
                 same_as.size(), " for ", files.size());
  }
  if (options.copies == copy_use::staged && !options.cache) {
    detail::fail(errc::invalid_argument, "staging a dataset needs a cache");
  }
  same_as.resize(files.size());
  detail::opener all{options, storage};
  for (std::size_t i = 0; i < files.size(); ++i) all.add(files[i], same_as[i]);
  return std::move(all).finish();
}

inline dataset open_dataset(const std::filesystem::path& path, const open_options& options = {},
                            const any_storage& storage = {}) {
  return open_dataset({&path, 1}, options, storage);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_FORMATS_OPEN_HPP
