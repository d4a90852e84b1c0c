// The instruction sets that kernels are compiled for, and which of them runs.
#ifndef MILLRACE_CORE_ISA_HPP
#define MILLRACE_CORE_ISA_HPP

#include <array>
#include <atomic>
#include <string_view>
#include <vector>

#include "millrace/core/error.hpp"

namespace millrace::inline v1 {

/// An instruction set. `baseline` runs on every CPU.
enum class isa { baseline, sse4, avx2, avx512, neon };

inline constexpr std::array all_isas{isa::baseline, isa::sse4, isa::avx2, isa::avx512, isa::neon};

constexpr std::string_view to_string(isa set) noexcept {
  switch (set) {
    case isa::sse4: return "sse4";
    case isa::avx2: return "avx2";
    case isa::avx512: return "avx512";
    case isa::neon: return "neon";
    case isa::baseline: break;
  }
  return "baseline";
}

namespace detail {

// Tests the features that detail/simd/each_target.inl enables, but for F16C: every CPU with FMA and
// AVX2 has it, and clang's builtin does not know its name.
inline isa detect_isa() noexcept {
#if defined(__x86_64__)
  __builtin_cpu_init();  // The caller may be a static initialiser.
  if (!(__builtin_cpu_supports("ssse3") && __builtin_cpu_supports("sse4.1") &&
        __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul") &&
        __builtin_cpu_supports("aes"))) {
    return isa::baseline;
  }
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))) {
    return isa::sse4;
  }
  if (!(__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw"))) {
    return isa::avx2;
  }
  return isa::avx512;
#elif defined(__aarch64__)
  return isa::neon;
#else
#error "Millrace supports x86-64 and AArch64"
#endif
}

inline std::atomic<bool>& dot_products_allowed() noexcept {
  static std::atomic<bool> allowed{true};
  return allowed;
}

inline std::atomic<isa>& chosen_isa() noexcept {
  static std::atomic<isa> chosen{detect_isa()};
  return chosen;
}

}  // namespace detail

/// The instruction sets that this CPU runs, best first.
std::vector<isa> supported_isas();

/// The instruction set in use: the best one, unless `use_isa` chose another.
inline isa active_isa() noexcept { return detail::chosen_isa().load(std::memory_order_relaxed); }

/// Makes the whole process use `set` from now on; `errc::unsupported` if this CPU lacks it.
/// A layer keeps the instruction set that was active when it was built.
void use_isa(isa set);

/// Whether this CPU adds a dot product of bytes to `set`: AVX-512 VNNI, AVX-VNNI or ARM's `sdot`.
bool has_dot_product(isa set) noexcept;

/// Whether int8 layers that are built from now on use it. Their results are the same either way.
inline void use_dot_product(bool allowed) noexcept {
  detail::dot_products_allowed().store(allowed, std::memory_order_relaxed);
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_ISA_HPP
