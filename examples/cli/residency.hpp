// How `info`, `warm` and `evict` say what is in RAM.
#ifndef MILLRACE_EXAMPLES_CLI_RESIDENCY_HPP
#define MILLRACE_EXAMPLES_CLI_RESIDENCY_HPP

#include <filesystem>
#include <functional>
#include <millrace/formats.hpp>
#include <millrace/record.hpp>
#include <string>
#include <vector>

#include "command.hpp"

namespace cli {

/// The files of `opened`: in place of a gzipped one, the cache's unpacked entry.
inline std::vector<std::filesystem::path> files_read(const mr::dataset& opened) {
  std::vector<std::filesystem::path> files;
  for (const mr::data_file& file : opened.files()) {
    files.push_back(file.unpacked.empty() ? file.path : file.unpacked);
  }
  return files;
}

/// A line for each file with what `measure` says of it, and the totals as JSON.
inline report report_residency(
    const std::vector<std::filesystem::path>& files,
    const std::function<mr::residency(const std::filesystem::path&)>& measure) {
  report result;
  mr::residency total;
  for (const std::filesystem::path& path : files) {
    const mr::residency found = measure(path);
    total.bytes += found.bytes;
    total.resident_bytes += found.resident_bytes;
    result.text += millrace::printable(path.native()) + ": " +
                   std::to_string(found.resident_bytes) + " of " + std::to_string(found.bytes) +
                   " bytes are in RAM (" + std::to_string(static_cast<int>(100 * found.share())) +
                   "%)\n";
  }
  result.data = {{"bytes", total.bytes}, {"resident_bytes", total.resident_bytes}};
  return result;
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_RESIDENCY_HPP
