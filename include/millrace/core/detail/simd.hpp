// Run-time SIMD dispatch with nothing linked. A component writes its kernels once, in a file with
// no guard, namespace or system include, and gives each entry point a `target` as first parameter:
//
//     inline void scale(target, float* values, std::size_t count) { ... hn::Mul ... }
//
// It defines MILLRACE_KERNELS as that file's quoted path and includes simd/each_target.inl.
// Argument-dependent lookup then finds the right copy:
//
//     dispatch([&](auto target) { scale(target, values, count); });
#ifndef MILLRACE_CORE_DETAIL_SIMD_HPP
#define MILLRACE_CORE_DETAIL_SIMD_HPP

#include <cstddef>

#include "millrace/core/detail/simd/highway.hpp"
#include "millrace/core/isa.hpp"

namespace millrace::inline v1::detail {

/// What a kernel may know of its target. Highway's own macros describe the host's, not this one.
template <isa Set, std::size_t VectorBytes, std::size_t Registers>
struct target_traits {
  static constexpr isa set = Set;
  static constexpr std::size_t vector_bytes = VectorBytes;
  static constexpr std::size_t registers = Registers;
};

#if HWY_ARCH_X86_64
namespace avx512 {
namespace hn = ::hwy::millrace_avx512;
struct target : target_traits<isa::avx512, 64, 32> {};
}  // namespace avx512

namespace avx2 {
namespace hn = ::hwy::millrace_avx2;
struct target : target_traits<isa::avx2, 32, 16> {};
}  // namespace avx2

namespace sse4 {
namespace hn = ::hwy::millrace_sse4;
struct target : target_traits<isa::sse4, 16, 16> {};
}  // namespace sse4
#else
namespace neon {
namespace hn = ::hwy::millrace_neon;
struct target : target_traits<isa::neon, 16, 32> {};
}  // namespace neon
#endif

namespace baseline {
namespace hn = ::hwy::millrace_baseline;
struct target : target_traits<isa::baseline, 16, 16> {};
}  // namespace baseline

/// For kernels that are templates and use at most 32 bytes a vector, so that no copy is compiled
/// for AVX-512.
template <class Call>
decltype(auto) dispatch_narrow(isa set, const Call& call) {
#if HWY_ARCH_X86_64
  if (set == isa::avx512 || set == isa::avx2) return call(avx2::target{});
  if (set == isa::sse4) return call(sse4::target{});
#else
  if (set == isa::neon) return call(neon::target{});
#endif
  return call(baseline::target{});
}

template <class Call>
decltype(auto) dispatch_narrow(const Call& call) {
  return dispatch_narrow(active_isa(), call);
}

/// Calls `call` with the `target` of `set`, which this CPU must support.
template <class Call>
decltype(auto) dispatch(isa set, const Call& call) {
#if HWY_ARCH_X86_64
  if (set == isa::avx512) return call(avx512::target{});
#endif
  return dispatch_narrow(set, call);
}

template <class Call>
decltype(auto) dispatch(const Call& call) {
  return dispatch(active_isa(), call);
}

/// For those that use no vectors, and gain only from the bit instructions that came with AVX2.
template <class Call>
decltype(auto) dispatch_scalar(const Call& call) {
#if HWY_ARCH_X86_64
  if (const isa set = active_isa(); set == isa::avx512 || set == isa::avx2)
    return call(avx2::target{});
#endif
  return call(baseline::target{});
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_SIMD_HPP
