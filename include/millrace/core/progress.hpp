// How long work reports its progress and is stopped.
#ifndef MILLRACE_CORE_PROGRESS_HPP
#define MILLRACE_CORE_PROGRESS_HPP

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string_view>

#include "millrace/core/error.hpp"

namespace millrace::inline v1 {

/// How far one stage of some work has come. `stage` is valid during the callback only.
struct progress {
  std::string_view stage;
  std::uint64_t done = 0;
  std::uint64_t total = 0;  ///< 0 while unknown.
};

/// May be called from any thread, but never from two at once.
using progress_callback = std::function<void(const progress&)>;

namespace detail {

inline void throw_if_stopped(const std::stop_token& stop, std::string_view work) {
  if (stop.stop_requested()) fail(errc::cancelled, work, " was cancelled");
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_PROGRESS_HPP
