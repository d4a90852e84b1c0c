// What the operating system tells of this machine: usable cores, caches and the page size.
#ifndef MILLRACE_CORE_OS_MACHINE_HPP
#define MILLRACE_CORE_OS_MACHINE_HPP

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/machine.hpp"

namespace millrace::inline v1::detail {

inline constexpr std::size_t no_quota = std::numeric_limits<std::size_t>::max();

/// The cores that one cgroup's own quota allows, rounded up, in either version of cgroups.
inline std::size_t cgroup_quota(const std::filesystem::path& group) {
  std::int64_t quota = 0;  // "max" (version 2) and -1 (version 1) mean that there is none.
  std::int64_t period = 0;
  if (std::ifstream limit{group / "cpu.max"}) {
    limit >> quota >> period;
  } else {
    std::ifstream{group / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{group / "cpu.cfs_period_us"} >> period;
  }
  if (quota <= 0 || period <= 0) return no_quota;
  return ceil_div(static_cast<std::size_t>(quota), static_cast<std::size_t>(period));
}

/// The tightest quota on the groups listed in `membership` and on their ancestors.
inline std::size_t cgroup_cores(const std::filesystem::path& membership = "/proc/self/cgroup",
                                const std::filesystem::path& mount = "/sys/fs/cgroup") {
  std::size_t cores = no_quota;
  std::ifstream lines{membership};
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, group)) {
    const bool has_cpu = ("," + controllers + ",").find(",cpu,") != std::string::npos;
    if (!controllers.empty() && !has_cpu) continue;
    std::filesystem::path level = has_cpu ? mount / "cpu" : mount;
    cores = std::min(cores, cgroup_quota(level));
    for (const auto& name : std::filesystem::path{group}.relative_path()) {
      level /= name;
      cores = std::min(cores, cgroup_quota(level));
    }
  }
  return cores;
}

inline std::size_t affinity_cores() noexcept {
  std::array<cpu_set_t, 8> mask{};  // One cpu_set_t stops at 1024 CPUs.
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  return static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
}

// From sysfs, since glibc's sysconf has no figures on AArch64 and misreads some L3 caches.
inline cache_sizes read_cache_sizes(const std::filesystem::path& caches) {
  cache_sizes sizes;
  for (int index = 0; index < 8; ++index) {
    const auto cache = caches / ("index" + std::to_string(index));
    std::string type;
    int level = 0;
    std::size_t kib = 0;
    std::ifstream{cache / "type"} >> type;
    std::ifstream{cache / "level"} >> level;
    std::ifstream{cache / "size"} >> kib;
    if (type == "Instruction" || kib == 0) continue;
    if (level == 1) sizes.l1 = kib << 10U;
    if (level == 2) sizes.l2 = kib << 10U;
    if (level == 3) sizes.l3 = kib << 10U;
  }
  return sizes;
}

/// Whether a core starts as many loads of a whole cache line each cycle as FMAs of that width.
/// AMD's do. Intel's, as measured on Skylake and Ice Lake, start little over half as many.
inline bool line_loads_keep_up() noexcept {
#if defined(__x86_64__)
  __builtin_cpu_init();
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

/// Whether a core works on a cache line's vector in two halves, as Zen 4 does. It then starts one
/// product of that width each cycle, where others start two.
inline bool halves_wide_vectors() noexcept {
#if defined(__x86_64__)
  __builtin_cpu_init();
  return __builtin_cpu_is("amdfam19h");
#else
  return false;
#endif
}

/// Whether AVX-512's `vpcompressb` is there, which is part of VBMI2.
inline bool compresses_bytes() noexcept {
#if defined(__x86_64__)
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx512vbmi2");
#else
  return false;
#endif
}

inline std::size_t page_size() noexcept {
  static const auto size = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  return size;
}

inline std::int64_t process_id() noexcept { return ::getpid(); }

inline std::int64_t process_group() noexcept { return ::getpgrp(); }

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_MACHINE_HPP
