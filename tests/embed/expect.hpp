// These programs stand for users', so they have no test framework.
#ifndef MILLRACE_TESTS_EMBED_EXPECT_HPP
#define MILLRACE_TESTS_EMBED_EXPECT_HPP

#include <cstdio>
#include <cstdlib>

inline void expect(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "It is not so that %s\n", claim);
  std::exit(1);
}

#endif  // MILLRACE_TESTS_EMBED_EXPECT_HPP
