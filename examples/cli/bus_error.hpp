// A message in place of the SIGBUS that ends a program whose mapped file is cut short.
#ifndef MILLRACE_EXAMPLES_CLI_BUS_ERROR_HPP
#define MILLRACE_EXAMPLES_CLI_BUS_ERROR_HPP

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <string_view>

namespace cli {

/// A line of /proc/self/maps, read with nothing that a signal handler may not call.
class map_line {
 public:
  bool read(int maps) noexcept {
    size_ = 0;
    for (char letter = 0; ::read(maps, &letter, 1) == 1;) {
      if (letter == '\n') return true;
      if (size_ < text_.size()) text_[size_++] = letter >= ' ' && letter <= '~' ? letter : '?';
    }
    return false;
  }

  [[nodiscard]] bool covers(const void* address) const noexcept {
    std::uintptr_t first = 0;
    std::uintptr_t end = 0;
    const char* const last = text_.data() + size_;
    std::from_chars(std::from_chars(text_.data(), last, first, 16).ptr + 1, last, end, 16);
    return reinterpret_cast<std::uintptr_t>(address) - first < end - first;
  }

  [[nodiscard]] std::string_view file() const noexcept {
    const std::string_view line{text_.data(), size_};
    return line.find('/') == std::string_view::npos ? "a file" : line.substr(line.find('/'));
  }

 private:
  std::array<char, 4352> text_{};
  std::size_t size_ = 0;
};

inline void explain_bus_errors() {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* fault, void*) {
    static std::atomic_flag explaining;
    while (explaining.test_and_set()) ::pause();  // Another thread has met it too.
    const int maps = ::open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    map_line line;
    while (line.read(maps) && !line.covers(fault->si_addr)) continue;
    for (const std::string_view part :
         {std::string_view{"millrace: "}, line.file(),
          std::string_view{
              " was cut short or written to while it was being read, or its disk failed\n"}}) {
      if (::write(STDERR_FILENO, part.data(), part.size()) < 0) break;
    }
    ::_exit(1);
  };
  ::sigaction(SIGBUS, &action, nullptr);
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_BUS_ERROR_HPP
