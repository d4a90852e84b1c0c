// Opening a dataset by what its files hold, whatever they are called.
#ifndef MILLRACE_FORMATS_OPEN_HPP
#define MILLRACE_FORMATS_OPEN_HPP

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/formats/dataset.hpp"
#include "millrace/formats/options.hpp"
#include "millrace/record/any_storage.hpp"

namespace millrace::inline v1 {

/// `paths`, with braces such as `train-{000..146}.tar` expanded and lists joined by `::` parted,
/// where no file has that very name.
std::vector<std::filesystem::path> expand_paths(std::span<const std::filesystem::path> paths);

/// Whether `path` is meant for `open_dataset`, and is not, say, a folder or a manifest. Any gzip
/// file or URL is taken to be. Where `path` has braces, its first file decides.
bool is_dataset(const std::filesystem::path& path);

/// The entry in which `cache` holds the gzipped file at `path` unpacked, if there is one.
/// Nothing is unpacked, but a gzipped file is hashed unless the cache remembers it.
std::optional<std::filesystem::path> find_unpacked(const std::filesystem::path& path,
                                                   const any_cache& cache,
                                                   const copy_search_options& options = {});

/// Opens files of any `data_format`, plain or gzipped, as one dataset that is read in place.
/// Their fields must agree, except that WebDataset shards get every field that any of them has.
/// A path may be a URL, which `remote` opens; `storage` is for local files.
/// Damage to a file's structure is `errc::corrupt`, with the file and the offset.
MILLRACE_ON_USE
dataset open_dataset(std::span<const std::filesystem::path> paths, const open_options& options = {},
                     const any_storage& storage = {});

MILLRACE_ON_USE
inline dataset open_dataset(const std::filesystem::path& path, const open_options& options = {},
                            const any_storage& storage = {}) {
  return open_dataset({&path, 1}, options, storage);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_FORMATS_OPEN_HPP
