// Skipping a test case at run time, which doctest lacks.
#ifndef MILLRACE_TESTS_SUPPORT_SKIP_HPP
#define MILLRACE_TESTS_SUPPORT_SKIP_HPP

#include <string>
#include <utility>

namespace test {

inline std::string& skip_reason() {
  static std::string reason;
  return reason;
}

/// Reports the running case as skipped: `return test::skip("why");`. CI fails any skip that
/// says "is not installed".
inline void skip(std::string reason) { skip_reason() = std::move(reason); }

}  // namespace test

#endif  // MILLRACE_TESTS_SUPPORT_SKIP_HPP
