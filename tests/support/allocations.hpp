// Counts calls of operator new. A program that includes this depends on allocations_dep.
#ifndef MILLRACE_TESTS_SUPPORT_ALLOCATIONS_HPP
#define MILLRACE_TESTS_SUPPORT_ALLOCATIONS_HPP

#include <cstddef>

namespace test {

/// The number of allocations so far, on all threads.
std::size_t allocations() noexcept;

/// The bytes of those that are not yet freed.
std::size_t allocated_bytes() noexcept;

/// The most that `allocated_bytes` has been since this was last called.
std::size_t take_peak_bytes() noexcept;

template <class Action>
std::size_t allocations_during(const Action& action) {
  const std::size_t before = allocations();
  action();
  return allocations() - before;
}

}  // namespace test

#endif  // MILLRACE_TESTS_SUPPORT_ALLOCATIONS_HPP
