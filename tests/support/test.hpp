// What most test files need: doctest, scratch folders, reference data and checks on errors.
#ifndef MILLRACE_TESTS_SUPPORT_TEST_HPP
#define MILLRACE_TESTS_SUPPORT_TEST_HPP

#define DOCTEST_CONFIG_SUPER_FAST_ASSERTS
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <iterator>
#include <sstream>
#include <string>
#include <string_view>

#include "millrace/core/error.hpp"
#include "millrace/core/isa.hpp"
#include "support/skip.hpp"

namespace mr = millrace;
namespace fs = std::filesystem;

// g++ 12 has its own macros in place of this one.
#ifndef __has_feature
#define __has_feature(feature) 0
#endif

namespace test {

#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
inline constexpr bool under_thread_sanitizer = true;
#else
inline constexpr bool under_thread_sanitizer = false;
#endif

/// A sanitizer holds memory of its own, so the process's says little about the library's.
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
inline constexpr bool memory_is_measurable = false;
#else
inline constexpr bool memory_is_measurable = !under_thread_sanitizer;
#endif

/// The root of the checkout.
inline fs::path source_dir() {
  const char* root = std::getenv("MILLRACE_SOURCE_DIR");
  return root != nullptr ? fs::path{root} : fs::current_path();
}

/// A path under ../shared/data, which may be absent: see `missing`.
inline fs::path shared_data(const fs::path& relative) {
  return source_dir() / ".." / "shared" / "data" / relative;
}

/// Reports a skip if `path` does not exist: `if (test::missing(path)) return;`.
inline bool missing(const fs::path& path) {
  if (fs::exists(path)) return false;
  skip(path.lexically_normal().string() + " is absent");
  return true;
}

/// A new, empty folder that is removed with its contents.
class scratch_folder {
 public:
  scratch_folder() {
    std::string name = fs::temp_directory_path() / "millrace-test-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::runtime_error{"cannot create " + name};
    path_ = name;
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }
  [[nodiscard]] std::ptrdiff_t entries() const {
    return std::distance(fs::directory_iterator{path_}, {});
  }

 private:
  fs::path path_;
};

inline void write(const fs::path& path, std::string_view contents) {
  fs::create_directories(path.parent_path());
  std::ofstream{path, std::ios::binary} << contents;
}

inline std::string read(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream{path, std::ios::binary}.rdbuf();
  return contents.str();
}

/// Checks that `action` throws an error of kind `code` whose message has each of `words`.
template <class Action>
void check_error(mr::errc code, std::initializer_list<std::string_view> words,
                 const Action& action) {
  try {
    action();
    FAIL_CHECK("no error was thrown; expected one with: ",
               std::string{words.size() != 0 ? *words.begin() : ""});
  } catch (const mr::error& thrown) {
    const std::string message = thrown.what();
    INFO(message);
    CHECK(thrown.code() == code);
    for (const std::string_view word : words) {
      CHECK_MESSAGE(message.find(word) != std::string::npos, "lacks: ", std::string{word});
    }
  }
}

/// Runs `body` once with each instruction set that this CPU has made active.
template <class Body>
void on_each_isa(const Body& body) {
  struct restore {
    mr::isa before = mr::active_isa();
    ~restore() { mr::use_isa(before); }
  } const guard;
  for (const mr::isa set : mr::supported_isas()) {
    INFO("instruction set: ", std::string{mr::to_string(set)});
    mr::use_isa(set);
    body();
  }
}

/// Whether `body` returns true in a forked child, within a minute.
template <class Body>
bool succeeds_in_child(const Body& body) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    try {
      ::_exit(body() ? 0 : 1);
    } catch (...) {
      ::_exit(2);
    }
  }
  int status = -1;
  return child > 0 && ::waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace test

#endif  // MILLRACE_TESTS_SUPPORT_TEST_HPP
