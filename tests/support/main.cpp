// doctest's entry point, reporting in TAP so that Meson counts each case and each skip.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>
#include <iostream>
#include <mutex>
#include <sstream>
#include <string>

#include "support/skip.hpp"

namespace {

class tap_reporter : public doctest::IReporter {
 public:
  explicit tap_reporter(const doctest::ContextOptions& /*options*/) {}

  void test_case_start(const doctest::TestCaseData& test) override {
    name_ = test.m_name;
    test::skip_reason().clear();
  }

  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    const bool skipped = !test::skip_reason().empty();
    const bool empty = !skipped && stats.numAssertsCurrentTest == 0;
    if (empty) comment("the case asserts nothing");
    any_empty = any_empty || empty;
    std::cout << (stats.testCaseSuccess && !empty ? "ok " : "not ok ") << ++count_ << " - " << name_
              << (skipped && stats.testCaseSuccess ? " # SKIP " + test::skip_reason() : "")
              << std::endl;
  }

  void test_run_end(const doctest::TestRunStats& /*stats*/) override {
    std::cout << "1.." << count_ << std::endl;
  }

  void test_case_exception(const doctest::TestCaseException& thrown) override {
    comment(name_, (thrown.is_crash ? " crashed: " : " threw: "), thrown.error_string);
  }

  void log_assert(const doctest::AssertData& check) override {
    if (!check.m_failed) return;
    comment(check.m_file, ':', check.m_line, ": ", check.m_expr, " failed: ", check.m_decomp,
            check.m_exception);
    for (int i = 0; i < get_num_active_contexts(); ++i) {
      std::ostringstream context;
      get_active_contexts()[i]->stringify(&context);
      comment("  with ", context.str());
    }
  }

  void log_message(const doctest::MessageData& message) override {
    comment(message.m_file, ':', message.m_line, ": ", message.m_string);
  }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override {}

  static inline bool any_empty = false;

 private:
  template <class... Parts>
  void comment(const Parts&... parts) {
    std::stringstream text;
    (text << ... << parts);
    const std::scoped_lock lock{output_};
    for (std::string line; std::getline(text, line);) std::cout << "# " << line << std::endl;
  }

  std::mutex output_;
  std::string name_;
  int count_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  doctest::registerReporter<tap_reporter>("tap", 0, true);
  doctest::Context context;
  context.setOption("reporters", "tap");
  context.applyCommandLine(argc, argv);
  return context.run() != 0 || tap_reporter::any_empty ? EXIT_FAILURE : EXIT_SUCCESS;
}
