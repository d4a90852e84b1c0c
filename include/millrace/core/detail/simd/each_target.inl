// Compiles the file that MILLRACE_KERNELS names once per target, inside that target's namespace
// and with its instructions enabled. See core/detail/simd.hpp.

// clang-format off
#if HWY_ARCH_X86_64
#include "millrace/core/detail/simd/abi.inl"

HWY_PUSH_ATTRIBUTES("sse2,ssse3,sse4.1,sse4.2,pclmul,aes,avx,avx2,bmi,bmi2,fma,f16c,avx512f,avx512cd,avx512vl,avx512dq,avx512bw")
namespace millrace::inline v1::detail::avx512::inline MILLRACE_ABI {
#include MILLRACE_KERNELS
}
HWY_POP_ATTRIBUTES

HWY_PUSH_ATTRIBUTES("sse2,ssse3,sse4.1,sse4.2,pclmul,aes,avx,avx2,bmi,bmi2,fma,f16c")
namespace millrace::inline v1::detail::avx2::inline MILLRACE_ABI {
#include MILLRACE_KERNELS
}
HWY_POP_ATTRIBUTES

#undef MILLRACE_ABI

HWY_PUSH_ATTRIBUTES("sse2,ssse3,sse4.1,sse4.2,pclmul,aes")
namespace millrace::inline v1::detail::sse4 {
#include MILLRACE_KERNELS
}
HWY_POP_ATTRIBUTES
#else
// Old Highway marks every NEON operation as needing AES. No kernel uses those instructions.
#if !defined(HWY_NEON_WITHOUT_AES) && HWY_HAVE_RUNTIME_DISPATCH
HWY_PUSH_ATTRIBUTES("+crypto")
#endif
namespace millrace::inline v1::detail::neon {
#include MILLRACE_KERNELS
}
#if !defined(HWY_NEON_WITHOUT_AES) && HWY_HAVE_RUNTIME_DISPATCH
HWY_POP_ATTRIBUTES
#endif
#endif

// Where Highway emulates the baseline's lanes one by one, kernels that are forced into line and
// unrolled grow until they take longer to compile than all the other targets' together.
#pragma push_macro("HWY_INLINE")
#pragma push_macro("HWY_UNROLL")
#if !HWY_ARCH_X86_64 || !defined(HWY_SSE2)
#undef HWY_INLINE
#undef HWY_UNROLL
#define HWY_INLINE inline
#define HWY_UNROLL(factor)
#endif
namespace millrace::inline v1::detail::baseline {
#include MILLRACE_KERNELS
}
#pragma pop_macro("HWY_UNROLL")
#pragma pop_macro("HWY_INLINE")

#undef MILLRACE_KERNELS
// clang-format on
