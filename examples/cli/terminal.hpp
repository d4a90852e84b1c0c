// The program's manners on a terminal: a progress line, and a clean stop at Ctrl-C.
#ifndef MILLRACE_EXAMPLES_CLI_TERMINAL_HPP
#define MILLRACE_EXAMPLES_CLI_TERMINAL_HPP

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <millrace/core.hpp>
#include <stop_token>
#include <string>

namespace cli {

/// One line on standard error with a bar, the rate and the time left. It is erased at the end.
class progress_line {
 public:
  progress_line() = default;
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line() {
    if (visible_) std::fputs("\r\033[K", stderr);
  }

  millrace::progress_callback callback() {
    if (::isatty(STDERR_FILENO) == 0) return {};
    return [this](const millrace::progress& step) { draw(step); };
  }

 private:
  using clock = std::chrono::steady_clock;

  void draw(const millrace::progress& step) {
    const auto now = clock::now();
    if (step.stage != stage_ || step.done < done_at_start_) {
      stage_ = step.stage;
      done_at_start_ = step.done;
      started_ = drawn_ = now;
    }
    if (now - drawn_ < std::chrono::milliseconds{100}) return;
    drawn_ = now;
    visible_ = true;

    const auto done = static_cast<double>(step.done);
    const auto total = static_cast<double>(step.total);
    const double rate = static_cast<double>(step.done - done_at_start_) /
                        std::chrono::duration<double>{now - started_}.count();
    if (step.total == 0 || rate == 0) {
      std::fprintf(stderr, "\r\033[K%s: %.0f", stage_.c_str(), done);
      return;
    }
    const std::string bar(static_cast<std::size_t>(20 * std::min(done / total, 1.0)), '#');
    std::fprintf(stderr, "\r\033[K%s [%-20s] %.0f/%.0f, %.0f/s, %.0f s left", stage_.c_str(),
                 bar.c_str(), done, total, rate, (total - done) / rate);
  }

  std::string stage_;
  std::uint64_t done_at_start_ = 0;
  clock::time_point started_;
  clock::time_point drawn_;
  bool visible_ = false;
};

/// A token that the first Ctrl-C triggers. The second ends the program at once.
inline std::stop_token stop_at_interrupt() {
  // With no stop callbacks, request_stop is an atomic exchange, which a handler may do.
  static std::stop_source source;
  struct sigaction action {};
  action.sa_handler = [](int) { source.request_stop(); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  ::sigaction(SIGINT, &action, nullptr);
  return source.get_token();
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_TERMINAL_HPP
