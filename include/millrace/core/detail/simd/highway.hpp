// Compiles Highway's operations once per target into hwy::millrace_<target>, and leaves Highway's
// macros as they were. Highway's own dispatch would need libhwy, and its foreach_target.h works
// once per translation unit, so that belongs to the host program.
#ifndef MILLRACE_CORE_DETAIL_SIMD_HIGHWAY_HPP
#define MILLRACE_CORE_DETAIL_SIMD_HIGHWAY_HPP

#if !__has_include(<hwy/highway.h>)
#error "Millrace needs the headers of Highway (Debian: libhwy-dev)"
#endif

// Highway 1.0.3 stops with #error when -march implies AVX3_DL, unless it was asked for.
#if defined(__AVX512VBMI2__) && defined(__AVXVNNI__) && !defined(HWY_WANT_AVX3_DL)
#define HWY_WANT_AVX3_DL
#endif

#include <hwy/base.h>
#include <hwy/detect_targets.h>

#include <cstdlib>

// clang-format off
#pragma push_macro("HWY_TARGET")
#pragma push_macro("HWY_HIGHWAY_INCLUDED")
#pragma push_macro("HWY_ABORT")

// Skips the once-only half of highway.h, whose guard the host's foreach_target.h reacts to.
#undef HWY_HIGHWAY_INCLUDED
#define HWY_HIGHWAY_INCLUDED

// In debug builds Highway's assertions call hwy::Abort, which lives in libhwy.
#undef HWY_ABORT
#define HWY_ABORT(...) ::std::abort()

// If the host has compiled its current target already, begin a fresh pass.
#if defined(HWY_HIGHWAY_PER_TARGET) != defined(HWY_TARGET_TOGGLE)
#define MILLRACE_UNDO_TOGGLE
#include "millrace/core/detail/simd/toggle.inl"
#endif

// Each pass flips Highway's guards, so the number of passes must be even.
#if HWY_ARCH_X86_64
#include "millrace/core/detail/simd/abi.inl"

#undef HWY_TARGET
#define HWY_TARGET HWY_AVX3
#define N_AVX3 MILLRACE_ABI::avx512
#include <hwy/highway.h>
#include "millrace/core/detail/simd/toggle.inl"
#undef N_AVX3

#undef HWY_TARGET
#define HWY_TARGET HWY_AVX2
#define N_AVX2 MILLRACE_ABI::avx2
#include <hwy/highway.h>
#include "millrace/core/detail/simd/toggle.inl"
#undef N_AVX2

namespace hwy {
namespace millrace_avx512 = MILLRACE_ABI::avx512;
namespace millrace_avx2 = MILLRACE_ABI::avx2;
}
#undef MILLRACE_ABI

#undef HWY_TARGET
#define HWY_TARGET HWY_SSE4
#define N_SSE4 millrace_sse4
#include <hwy/highway.h>
#include "millrace/core/detail/simd/toggle.inl"
#undef N_SSE4
#else
#undef HWY_TARGET
#ifdef HWY_NEON_WITHOUT_AES
#define HWY_TARGET HWY_NEON_WITHOUT_AES
#else
#define HWY_TARGET HWY_NEON
#endif
#define N_NEON millrace_neon
#define N_NEON_WITHOUT_AES millrace_neon
#include <hwy/highway.h>
#include "millrace/core/detail/simd/toggle.inl"
#undef N_NEON
#undef N_NEON_WITHOUT_AES
#endif

// The baseline does not follow -march, so it is the same in every translation unit. It is never
// HWY_SCALAR, so kernels can count on vectors of at least 16 bytes.
#undef HWY_TARGET
#if HWY_ARCH_X86_64 && defined(HWY_SSE2)
#define HWY_TARGET HWY_SSE2
#else
#define HWY_TARGET HWY_EMU128
#endif
#define N_SSE2 millrace_baseline
#define N_EMU128 millrace_baseline
#include <hwy/highway.h>
#include "millrace/core/detail/simd/toggle.inl"
#undef N_SSE2
#undef N_EMU128

#ifdef MILLRACE_UNDO_TOGGLE
#undef MILLRACE_UNDO_TOGGLE
#include "millrace/core/detail/simd/toggle.inl"
#endif

#pragma pop_macro("HWY_ABORT")
#pragma pop_macro("HWY_HIGHWAY_INCLUDED")
#pragma pop_macro("HWY_TARGET")

// Gives HWY_NAMESPACE, HWY_ATTR and the rest back to the host's target.
#pragma push_macro("HWY_SET_MACROS_PER_TARGET")
#include <hwy/ops/set_macros-inl.h>
#pragma pop_macro("HWY_SET_MACROS_PER_TARGET")
// clang-format on

#endif  // MILLRACE_CORE_DETAIL_SIMD_HIGHWAY_HPP
