// The cores and caches of this machine.
#ifndef MILLRACE_CORE_MACHINE_HPP
#define MILLRACE_CORE_MACHINE_HPP

#include <cstddef>

namespace millrace::inline v1 {

namespace detail {

/// Bytes of data cache that one core reaches. The defaults stand in where the system is silent.
struct cache_sizes {
  std::size_t l1 = std::size_t{32} << 10U;
  std::size_t l2 = std::size_t{512} << 10U;
  std::size_t l3 = std::size_t{8} << 20U;
};

const cache_sizes& machine_caches();

}  // namespace detail

/// The cores that this process may use: its CPU affinity, capped by its cgroup quota.
std::size_t available_cores();

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_MACHINE_HPP
