// Flags that name an instruction set.
#ifndef MILLRACE_EXAMPLES_CLI_INSTRUCTION_SETS_HPP
#define MILLRACE_EXAMPLES_CLI_INSTRUCTION_SETS_HPP

#include <map>
#include <optional>
#include <string>

#include "command.hpp"

namespace cli {

inline void add_isa_flag(CLI::App& app, const std::string& name, std::optional<mr::isa>& value,
                         const std::string& help) {
  std::map<std::string, std::optional<mr::isa>> choices;
  for (const mr::isa set : mr::all_isas) choices.emplace(mr::to_string(set), set);
  add_choice(app, name, value, choices, help);
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_INSTRUCTION_SETS_HPP
