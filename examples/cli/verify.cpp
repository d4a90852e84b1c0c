// millrace verify: reads a whole dataset, and lists its damaged records.
#include "data.hpp"

namespace cli {
namespace {

struct verify_command {
  static constexpr const char* name = "verify";
  static constexpr const char* summary = "Read a whole dataset, and list its damaged records";
  static constexpr const char* example = "millrace verify train.mill";

  data_flags data;

  void declare_flags(CLI::App& app) { data.declare(app); }

  [[nodiscard]] report run(const context& given) const {
    mr::verification found;
    std::size_t samples = 0;
    try {
      // Through a mapping, a failing disk would end the program.
      const mr::dataset opened = mr::open_dataset(data.paths, data.opening(given), mr::streamed{});
      samples = opened.size();
      found = mr::verify(opened, {given.progress, given.stop}, given.threads);
    } catch (const mr::error& failure) {
      if (failure.code() != mr::errc::corrupt) throw;
      found.problem = failure.what();
    }
    return {{{"ok", found.ok()},
             {"damaged", found.damaged},
             {"samples", samples},
             {"problem", found.problem}},
            found.ok() ? std::to_string(samples) + " records, none damaged\n"
                       : list(found.damaged, samples),
            found.problem};
  }

  static std::string list(const std::vector<std::size_t>& damaged, std::size_t samples) {
    constexpr std::size_t shown = 50;
    if (damaged.empty()) return {};
    std::string text =
        std::to_string(damaged.size()) + " of " + std::to_string(samples) + " records damaged:";
    for (std::size_t i = 0; i < std::min(shown, damaged.size()); ++i) {
      text += ' ';
      text += std::to_string(damaged[i]);
    }
    return text + (damaged.size() > shown ? " ... (--json lists all)\n" : "\n");
  }
};

const bool verify_added = add_command<verify_command>();

}  // namespace
}  // namespace cli
