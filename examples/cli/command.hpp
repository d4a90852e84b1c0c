// What the program's commands share: how one is declared, and how it reports.
#ifndef MILLRACE_EXAMPLES_CLI_COMMAND_HPP
#define MILLRACE_EXAMPLES_CLI_COMMAND_HPP

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <millrace/core.hpp>
#include <millrace/record/output_guard.hpp>
#include <nlohmann/json.hpp>
#include <stop_token>
#include <string>
#include <vector>

namespace cli {

namespace mr = millrace;
using json = nlohmann::ordered_json;

/// Refuses to write over a file that the command reads.
template <class Paths = std::vector<std::filesystem::path>>
void check_is_not_among(const std::filesystem::path& output, const Paths& inputs) {
  mr::output_guard{output}.check_all(inputs);
}

/// What every command is given.
struct context {
  mr::thread_pool threads;
  mr::progress_callback progress;  ///< Draws a bar on a terminal, and is otherwise empty.
  std::stop_token stop;            ///< Triggered by Ctrl-C.
};

/// What a command found, for programs and for people.
struct report {
  json data = json::object();
  std::string text = {};
  std::string failure = {};  ///< If set, it goes to standard error and the program exits with 1.
};

struct command {
  std::string summary;
  std::string example;
  std::function<void(CLI::App&)> declare_flags;
  std::function<report(const context&)> run;
};

inline std::map<std::string, command>& commands() {
  static std::map<std::string, command> all;
  return all;
}

inline CLI::App& program() {
  static CLI::App app{"Prepare, inspect and load image datasets, and run pruned layers.",
                      "millrace"};
  return app;
}

/// A message of the library's, with its options as flags.
inline std::string with_flags(const std::string& message) {
  return mr::respell_options(message, [](const std::string& name, const std::string& value) {
    if (name == "yolo") return std::string{"--no-boxes"};
    if (name == "boxes_only") return std::string{"--boxes-only"};
    if (name == "outputs") return std::string{"--until"};
    std::string flag = name == "max_unpacked_bytes" ? "--max-unpacked" : "--" + name;
    std::ranges::replace(flag, '_', '-');
    const auto has_flag = [&](CLI::App* each) {
      return each->get_option_no_throw(flag) != nullptr;
    };
    if (program().get_subcommands(has_flag).empty()) return std::string{};
    return value.empty() ? flag : flag + " " + value;
  });
}

/// Adds a command to the program. `Command` holds its flags' values, and has `name`, `summary`,
/// `example`, `void declare_flags(CLI::App&)` and `report run(const context&)`.
template <class Command>
bool add_command() {
  const auto state = std::make_shared<Command>();
  commands()[Command::name] = {Command::summary, Command::example,
                               [state](CLI::App& app) { state->declare_flags(app); },
                               [state](const context& given) { return state->run(given); }};
  return true;
}

/// Refuses the minus sign, which CLI11 would wrap around to a huge unsigned number.
inline const CLI::Validator not_negative{
    [](const std::string& text) { return text.starts_with('-') ? "cannot be negative" : ""; }, ""};

template <class Enum>
void add_choice(CLI::App& app, const std::string& name, Enum& value,
                const std::map<std::string, Enum>& choices, const std::string& help) {
  app.add_option_function<std::string>(
         name, [&value, choices](const std::string& word) { value = choices.at(word); }, help)
      ->check(CLI::IsMember(choices));
}

/// A flag that takes a size such as 10GB.
template <class Bytes>
void add_bytes_flag(CLI::App& app, const char* name, Bytes& value, const char* help) {
  app.add_option(name, value, help)
      ->check(not_negative)
      ->transform(CLI::AsSizeValue{true}.description(""))
      ->type_name("BYTES");
}

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

/// The shortest of `repeat` runs of `work`, or of as many as were made before Ctrl-C.
template <class Work>
double best_seconds(int repeat, const context& given, const Work& work) {
  double best = seconds_of(work);
  while (--repeat > 0 && !given.stop.stop_requested()) best = std::min(best, seconds_of(work));
  return best;
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_COMMAND_HPP
