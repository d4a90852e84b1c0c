// millrace warm and millrace evict: put a dataset's files into RAM, or take them out.
#include "data.hpp"
#include "residency.hpp"

namespace cli {
namespace {

struct warm_command {
  static constexpr const char* name = "warm";
  static constexpr const char* summary = "Read a dataset into RAM, so that its first epoch is fast";
  static constexpr const char* example = "millrace warm train.mill";

  data_flags data;

  void declare_flags(CLI::App& app) { data.declare(app); }

  [[nodiscard]] report run(const context& given) const {
    // With `--cache`, opening also makes DATA known there.
    const std::vector<held_file> files = files_read(data.open(given));
    for (const held_file& each : files) {
      std::visit([&](const auto& file) { mr::warm(file, {given.progress, given.stop}); }, each);
    }
    // Measured afterwards, since a later file may have pushed an earlier one out.
    return report_residency(files, [](const auto& file) { return mr::residency_of(file); });
  }
};

struct evict_command {
  static constexpr const char* name = "evict";
  static constexpr const char* summary = "Drop a dataset from RAM. Its files are not changed";
  static constexpr const char* example = "millrace evict train.mill";

  data_flags data;

  void declare_flags(CLI::App& app) { data.declare(app); }

  // DATA is not opened as a dataset, since that can mean scanning or unpacking it.
  [[nodiscard]] report run(const context& given) const {
    report result = report_residency(data.files_and_entries(given),
                                     [](const auto& file) { return mr::evict(file); });
    if (result.data["resident_bytes"] != 0) {
      result.text += "What stays is mapped by a running program, or is on a file system in RAM.\n";
    }
    return result;
  }
};

const bool warm_added = add_command<warm_command>();
const bool evict_added = add_command<evict_command>();

}  // namespace
}  // namespace cli
