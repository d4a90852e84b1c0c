// Whether the CPU has a dot product of bytes. Not every supported compiler can say.
#ifndef MILLRACE_CORE_OS_DOT_PRODUCT_HPP
#define MILLRACE_CORE_OS_DOT_PRODUCT_HPP

#include <array>
#include <cstdint>

#include "millrace/core/isa.hpp"

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace millrace::inline v1::detail {

/// For an instruction set that the CPU runs.
inline bool detect_dot_product(isa set) noexcept {
#if defined(__x86_64__)
  if (set != isa::avx2 && set != isa::avx512) return false;
  std::array<std::uint32_t, 4> words{7, 0, set == isa::avx2 ? 1U : 0U, 0};
  asm("cpuid" : "+a"(words[0]), "=b"(words[1]), "+c"(words[2]), "=d"(words[3]));
  return ((set == isa::avx2 ? words[0] >> 4U : words[2] >> 11U) & 1U) != 0;
#else
  constexpr std::uint64_t asimddp = std::uint64_t{1} << 20U;
  return set == isa::neon && (::getauxval(AT_HWCAP) & asimddp) != 0;
#endif
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_OS_DOT_PRODUCT_HPP
