// DATA and its flags, for every command that reads a dataset.
#ifndef MILLRACE_EXAMPLES_CLI_DATA_HPP
#define MILLRACE_EXAMPLES_CLI_DATA_HPP

#include <sys/resource.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <millrace/formats.hpp>
#include <optional>
#include <string>
#include <vector>

#include "command.hpp"
#include "residency.hpp"

namespace cli {

struct data_flags {
  std::vector<std::filesystem::path> paths;
  std::filesystem::path cache;
  std::optional<std::uint64_t> max_unpacked;
  std::string storage;
  std::optional<std::size_t> memory;
  std::vector<std::filesystem::path> same_as;
  bool stage = false;
  mr::remote_options remote;

  /// Declares DATA under `name`, and the flags that opening any DATA may need.
  CLI::Option* declare(CLI::App& app, const std::string& name = "DATA") {
    CLI::Option* data = app.add_option(name, paths)->required()->type_name("FILE");
    data->description(
        ".mill, .beton, RecordIO, WebDataset, CIFAR or MNIST files, as one dataset; "
        "'a-{00..15}.tar' names several. Each may be an http://, https:// or s3:// URL");
    app.add_option("--cache", cache,
                   "Keep indexes and fetched blocks here, and use identical copies that are in RAM")
        ->type_name("DIR");
    add_bytes_flag(app, "--max-unpacked", max_unpacked,
                   "What a gzip file may expand to (default: 128MiB, or 20 times its size)");
    app.add_option_function<double>(
           "--timeout",
           [this](double seconds) {
             remote.timeout = std::chrono::ceil<std::chrono::milliseconds>(
                 std::chrono::duration<double>{seconds});
           },
           "How long a server may send nothing (default: 20)")
        ->check(CLI::Range(0.001, 1e6).description(""))
        ->type_name("SECONDS");
    app.add_option("--retries", remote.retries, "For each request to a server (default: 7)")
        ->check(not_negative);
    return data;
  }

  /// Declares the flags on how records are read, for commands that run whole epochs.
  void declare_reading(CLI::App& app) {
    app.add_option("--storage", storage, "streamed suits data larger than RAM (default: mapped)")
        ->check(CLI::IsMember({"mapped", "streamed"}));
    add_bytes_flag(app, "--memory", memory,
                   "Use streamed storage with this budget (default: 256MiB)");
    CLI::Option* vouched =
        app.add_option("--same-as", same_as,
                       "A copy of DATA, on your word, to read instead; one for each DATA")
            ->allow_extra_args(false)
            ->type_name("PATH");
    app.add_flag("--stage", stage, "Copy DATA onto the cache's disk, and read it from there")
        ->excludes(vouched);
  }

  /// The files that DATA names. None is opened.
  [[nodiscard]] std::vector<std::filesystem::path> files() const { return mr::expand_paths(paths); }

  /// With `--cache`, makes the files known there, and may read identical copies in their place.
  [[nodiscard]] mr::dataset open(const context& given) const {
    mr::open_options options = opening(given);
    if (!cache.empty()) options.copies = mr::copy_use::warmest;
    if (stage) options.copies = mr::copy_use::staged;
    if (storage == "mapped" || (storage.empty() && !memory))
      return mr::open_dataset(paths, options);
    return mr::open_dataset(paths, options,
                            mr::streamed{memory.value_or(mr::streamed::default_budget)});
  }

  /// `files()`, and the cache's entries that hold any of them unpacked.
  [[nodiscard]] std::vector<held_file> files_and_entries(const context& given) const {
    const mr::remote servers{remote, chosen_cache(), given.stop};
    std::vector<held_file> all;
    for (const std::filesystem::path& path : files()) {
      if (mr::is_url(path)) {
        all.emplace_back(servers.open(path));
        continue;
      }
      all.emplace_back(path);
      const auto entry = mr::find_unpacked(path, chosen_cache(), {given.progress, given.stop});
      if (entry) all.emplace_back(*entry);
    }
    return all;
  }

  [[nodiscard]] mr::open_options opening(const context& given) const {
    allow_many_open_files();
    return {.cache = chosen_cache(),
            .copies = mr::copy_use::none,
            .same_as = same_as,
            .max_unpacked_bytes = max_unpacked,
            .progress = given.progress,
            .stop = given.stop,
            .remote = remote};
  }

  [[nodiscard]] mr::any_cache chosen_cache() const { return mr::content_cache{{.folder = cache}}; }

 private:
  // Each streamed shard holds a descriptor, and the usual soft limit is 1024.
  static void allow_many_open_files() {
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
      limit.rlim_cur = limit.rlim_max;
      ::setrlimit(RLIMIT_NOFILE, &limit);
    }
  }
};

/// The `served_from` of a report: a path for each file.
inline json served_from(const mr::dataset& data) {
  json paths = json::array();
  for (const mr::data_file& file : data.files()) paths.push_back(file.served_from.native());
  return paths;
}

/// A line for each file that is read from a copy.
inline std::string served_from_text(const mr::dataset& data) {
  std::string lines;
  for (const mr::data_file& file : data.files()) {
    if (file.served_from == file.path) continue;
    lines += millrace::printable(file.path.native()) + " is served from its copy " +
             millrace::printable(file.served_from.native()) + "\n";
  }
  return lines;
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_DATA_HPP
