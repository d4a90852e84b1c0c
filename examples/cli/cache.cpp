// millrace cache: shows what a cache holds, and shrinks it.
#include <cstdint>
#include <map>
#include <millrace/cache.hpp>
#include <optional>
#include <string>

#include "amounts.hpp"
#include "command.hpp"

namespace {

struct cache_command {
  static constexpr const char* name = "cache";
  static constexpr const char* summary = "List, trim or clear the cache, or set its size limit";
  static constexpr const char* example = "millrace cache trim --max-bytes 10GB";

  std::string action;
  std::filesystem::path folder;
  std::optional<std::uint64_t> max_bytes;

  void declare_flags(CLI::App& app) {
    app.add_option("ACTION", action, "trim shrinks it once; limit also saves the size for later")
        ->required()
        ->check(CLI::IsMember({"list", "trim", "clear", "limit"}));
    app.add_option("--cache", folder, "The cache (default: $XDG_CACHE_HOME/millrace)")
        ->type_name("DIR");
    cli::add_bytes_flag(app, "--max-bytes", max_bytes,
                        "The size for trim and limit (default: the limit)");
  }

  [[nodiscard]] cli::report run(const cli::context& /*given*/) const {
    if (action == "limit" && !max_bytes) throw CLI::RequiredError{"--max-bytes"};
    const millrace::content_cache cache{{.folder = folder}};
    if (action == "limit") cache.save_max_bytes(*max_bytes);
    if (action == "limit" || action == "trim") cache.trim(max_bytes.value_or(cache.max_bytes()));
    if (action == "clear") cache.clear();
    return describe(cache);
  }

  static cli::report describe(const millrace::any_cache& cache) {
    struct usage {
      std::size_t entries = 0;
      std::uint64_t bytes = 0;
    };
    usage total;
    std::map<std::string, usage> by_name;
    for (const millrace::cache_entry& entry : cache.entries()) {
      for (usage* sum : {&total, &by_name[entry.name]}) {
        sum->entries += 1;
        sum->bytes += entry.bytes;
      }
    }
    cli::report report{{{"folder", cache.folder().native()},
                        {"entries", total.entries},
                        {"bytes", total.bytes},
                        {"max_bytes", cache.max_bytes()},
                        {"by_name", cli::json::object()}}};
    const auto line = [](const std::string& what, const usage& sum) {
      return what + ": " + cli::counted(sum.entries, "entry", "entries") + ", " +
             cli::in_bytes(sum.bytes);
    };
    report.text = line(cache.folder(), total) + " of " + cli::in_bytes(cache.max_bytes()) + "\n";
    for (const auto& [maker, sum] : by_name) {
      report.data["by_name"][maker] = {{"entries", sum.entries}, {"bytes", sum.bytes}};
      report.text += "  " + line(maker, sum) + "\n";
    }
    return report;
  }
};

const bool cache_added = cli::add_command<cache_command>();

}  // namespace
