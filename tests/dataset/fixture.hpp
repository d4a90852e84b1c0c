// What the tests of lists and of preparing them share.
#ifndef MILLRACE_TESTS_DATASET_FIXTURE_HPP
#define MILLRACE_TESTS_DATASET_FIXTURE_HPP

#include <cstdint>
#include <string>
#include <vector>

#include "support/test.hpp"

using texts = std::vector<std::string>;
using numbers = std::vector<std::int64_t>;

struct list_fixture {
  void touch(const texts& names) const {
    for (const std::string& name : names) test::write(folder / name, "some bytes");
  }

  test::scratch_folder folder;
};

#endif  // MILLRACE_TESTS_DATASET_FIXTURE_HPP
