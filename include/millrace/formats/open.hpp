// Opening a dataset by what its files hold, whatever they are called.
#ifndef MILLRACE_FORMATS_OPEN_HPP
#define MILLRACE_FORMATS_OPEN_HPP

#include <filesystem>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/folder.hpp"
#include "millrace/formats/braces.hpp"
#include "millrace/formats/dataset.hpp"
#include "millrace/formats/options.hpp"
#include "millrace/formats/scanner.hpp"
#include "millrace/record/any_storage.hpp"
#include "millrace/record/concatenated.hpp"
#include "millrace/record/reader.hpp"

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

/// Whether `path` is meant for `open_dataset`, and is not, say, a folder or a manifest.
inline bool is_dataset(const std::filesystem::path& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return false;
  const detail::file opened{path};
  return detail::scanner{opened}.start(5) == "\x89MILL";
}

/// Opens files as one dataset.
inline dataset open_dataset(std::span<const std::filesystem::path> paths,
                            const open_options& options = {}, const any_storage& storage = {}) {
  std::vector<any_source> parts;
  std::vector<data_file> files;
  for (const std::filesystem::path& path : expand_paths(paths)) {
    parts.emplace_back(record_reader{path, storage, checked{}, {options.max_record_bytes}});
    files.push_back({path, data_format::mill, path});
  }
  return {parts.size() == 1 ? parts.front() : concatenated{std::move(parts)}, std::move(files)};
}

inline dataset open_dataset(const std::filesystem::path& path, const open_options& options = {},
                            const any_storage& storage = {}) {
  return open_dataset({&path, 1}, options, storage);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_FORMATS_OPEN_HPP
