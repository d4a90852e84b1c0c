// A clock that is cheap enough to read for every record.
#ifndef MILLRACE_CORE_OS_CLOCK_HPP
#define MILLRACE_CORE_OS_CLOCK_HPP

#include <cstdint>
#include <ctime>

namespace millrace::inline v1::detail {

/// Nanoseconds that change once for each tick of the kernel's clock.
inline std::int64_t coarse_time() noexcept {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_CLOCK_HPP
