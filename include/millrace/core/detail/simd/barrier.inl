// Keeps a vector as it was computed.

/// Returns `value`, and stops the compiler from reloading it or fusing it into the next operation.
template <class Vector>
HWY_INLINE Vector optimization_barrier(Vector value) {
  if constexpr (target::set == isa::baseline) {
    asm("" : "+m"(value));
  } else {
#if HWY_ARCH_X86_64
    asm("" : "+v"(value.raw));
#else
    asm("" : "+w"(value.raw));
#endif
  }
  return value;
}
