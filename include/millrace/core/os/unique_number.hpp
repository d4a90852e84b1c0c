// Numbers for names that must not collide. Nothing that shapes an output may depend on them.
#ifndef MILLRACE_CORE_OS_UNIQUE_NUMBER_HPP
#define MILLRACE_CORE_OS_UNIQUE_NUMBER_HPP

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

/// A number that no other process will pick. `std::random_device` would do, but <random> is slow
/// to compile.
inline std::uint64_t unique_number() {
  std::uint64_t number = 0;
  if (::getentropy(&number, sizeof number) != 0) {
    fail(errc::io, "the system gives no random numbers: ", std::generic_category().message(errno));
  }
  return number;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_UNIQUE_NUMBER_HPP
