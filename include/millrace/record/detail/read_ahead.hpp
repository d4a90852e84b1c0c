// When to ask the system to read a mapped file ahead.
#ifndef MILLRACE_RECORD_DETAIL_READ_AHEAD_HPP
#define MILLRACE_RECORD_DETAIL_READ_AHEAD_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "millrace/core/os/page_cache.hpp"

namespace millrace::inline v1::detail {

/// Whether advice to read `length` bytes ahead is worth its system call, which costs more than
/// reading a small record from RAM. It is if the process has lately had to go to a disk.
inline bool advice_pays(std::size_t length) noexcept {
  constexpr std::size_t look_every = std::size_t{8} << 20U;  // Bytes announced.
  constexpr std::size_t least_charge = look_every / 1024;
  thread_local struct {
    std::size_t announced = look_every;
    std::int64_t activity = -1;
    bool cold = true;
  } recent;
  recent.announced += std::max(length, least_charge);
  if (recent.announced >= look_every) {
    const std::int64_t activity = disk_activity();
    recent = {0, activity, activity != recent.activity};
  }
  return recent.cold;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_READ_AHEAD_HPP
