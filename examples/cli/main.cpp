// The millrace program: parses the command line, runs one command and prints its report.
#include <iostream>
#include <millrace/remote.hpp>
#include <sstream>

#include "bus_error.hpp"
#include "command.hpp"
#include "terminal.hpp"

namespace {

constexpr int exit_bad_input = 1;
constexpr int exit_wrong_usage = 2;
constexpr int exit_interrupted = 130;

/// Keeps the lines of `text`, and no other control code.
std::string for_terminal(const std::string& text) {
  std::string safe;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) safe += millrace::printable(line) + '\n';
  return safe;
}

/// A message may quote an argument: one that CLI11 refuses, or a URL where only a path will do.
std::string without_secrets(std::string message, const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    const std::size_t value = argument.starts_with("--") ? argument.find('=') + 1 : 0;
    const std::string url = argument.substr(value);
    const std::string shown = millrace::without_secrets(url);
    for (std::size_t at = 0; shown != url && (at = message.find(url)) != std::string::npos;) {
      message.replace(at, url.size(), shown);
    }
  }
  return message;
}

void complain(const std::string& message) {
  std::cerr << for_terminal("millrace: " + cli::with_flags(message));
}

int print(const cli::report& report, bool as_json) {
  if (as_json) {
    // File names need not be UTF-8, which JSON must be. As ASCII it holds no control code.
    std::cout << report.data.dump(-1, ' ', true, cli::json::error_handler_t::replace) << '\n';
  } else {
    std::cout << for_terminal(report.text);
  }
  if (report.failure.empty()) return 0;
  complain(report.failure);
  return exit_bad_input;
}

/// For a command that takes URLs.
void add_fetched_bytes(cli::report& report) {
  const std::uint64_t bytes = millrace::fetched_bytes();
  report.data["fetched_bytes"] = bytes;
  if (bytes != 0) report.text += std::to_string(bytes) + " bytes were fetched\n";
}

cli::report run(const cli::command& command, std::size_t threads) {
  cli::explain_bus_errors();
  cli::progress_line progress;
  return command.run(
      {millrace::thread_pool{threads}, progress.callback(), cli::stop_at_interrupt()});
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App& app = cli::program();
  app.set_version_flag("--version", MILLRACE_PROGRAM_VERSION);
  app.require_subcommand(1);
  std::size_t threads = 0;
  bool as_json = false;
  for (const auto& [name, command] : cli::commands()) {
    CLI::App& flags = *app.add_subcommand(name, command.summary);
    command.declare_flags(flags);
    flags.add_option("--threads", threads, "Threads to use (default: all available cores)")
        ->check(CLI::Range(1, 8192).description(""));
    flags.add_flag("--json", as_json, "Print one JSON object");
    flags.footer("Example:\n  " + command.example);
  }

  const std::vector<std::string> arguments{argv, argv + argc};
  try {
    app.parse(argc, argv);
    const CLI::App& chosen = *app.get_subcommands().front();
    cli::report report = run(cli::commands().at(chosen.get_name()), threads);
    if (chosen.get_option_no_throw("--retries") != nullptr) add_fetched_bytes(report);
    return print(report, as_json);
  } catch (const CLI::ParseError& usage) {
    std::ostringstream message;
    const int status = app.exit(usage, std::cout, message);
    std::cerr << for_terminal(without_secrets(message.str(), arguments));
    return status == 0 ? 0 : exit_wrong_usage;
  } catch (const millrace::inapplicable_option& usage) {
    complain(usage.what());
    return exit_wrong_usage;
  } catch (const millrace::error& failure) {
    complain(without_secrets(failure.what(), arguments));
    return failure.code() == millrace::errc::cancelled ? exit_interrupted : exit_bad_input;
  } catch (const std::bad_alloc&) {
    std::cerr << "millrace: out of memory\n";
  } catch (const std::exception& failure) {
    complain(without_secrets(failure.what(), arguments));
  }
  return exit_bad_input;
}
