// How `info`, `warm` and `evict` say what is in RAM.
#ifndef MILLRACE_EXAMPLES_CLI_RESIDENCY_HPP
#define MILLRACE_EXAMPLES_CLI_RESIDENCY_HPP

#include <filesystem>
#include <millrace/formats.hpp>
#include <millrace/record.hpp>
#include <string>
#include <variant>
#include <vector>

#include "command.hpp"

namespace cli {

/// A local file, which RAM may hold, or a remote one, which the cache may.
using held_file = std::variant<std::filesystem::path, mr::remote_file>;

/// The files of `opened`: in place of a gzipped one, the cache's unpacked entry.
inline std::vector<held_file> files_read(const mr::dataset& opened) {
  std::vector<held_file> files;
  for (const mr::data_file& file : opened.files()) {
    if (file.remote && file.unpacked.empty()) {
      files.emplace_back(*file.remote);
    } else {
      files.emplace_back(file.unpacked.empty() ? file.path : file.unpacked);
    }
  }
  return files;
}

/// A line for each file with what `measure` says of it, and the totals as JSON.
template <class Measure>
report report_residency(const std::vector<held_file>& files, const Measure& measure) {
  report result;
  mr::residency total;
  for (const held_file& file : files) {
    const mr::residency found = std::visit(measure, file);
    const auto* const remote = std::get_if<mr::remote_file>(&file);
    const std::filesystem::path& path = remote != nullptr ? remote->name() : std::get<0>(file);
    total.bytes += found.bytes;
    total.resident_bytes += found.resident_bytes;
    result.text += millrace::printable(path.native()) + ": " +
                   std::to_string(found.resident_bytes) + " of " + std::to_string(found.bytes) +
                   (remote != nullptr ? " bytes are in the cache (" : " bytes are in RAM (") +
                   std::to_string(static_cast<int>(100 * found.share())) + "%)\n";
  }
  result.data = {{"bytes", total.bytes}, {"resident_bytes", total.resident_bytes}};
  return result;
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_RESIDENCY_HPP
