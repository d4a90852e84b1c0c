// Defines MILLRACE_ABI, the name of a namespace that keeps apart the wide kernels of translation
// units with different -march. Clang passes a vector in a register or in memory by the unit's
// flags, not by the function's target, so a call to the linker's pick of another unit's would read
// rubbish.
#if defined(__AVX512F__)
#define MILLRACE_ABI millrace_zmm_abi
#elif defined(__AVX__)
#define MILLRACE_ABI millrace_ymm_abi
#else
#define MILLRACE_ABI millrace_xmm_abi
#endif
