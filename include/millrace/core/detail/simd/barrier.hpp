// Compiles barrier.inl for each target.
#ifndef MILLRACE_CORE_DETAIL_SIMD_BARRIER_HPP
#define MILLRACE_CORE_DETAIL_SIMD_BARRIER_HPP

#include "millrace/core/detail/simd.hpp"

#define MILLRACE_KERNELS "millrace/core/detail/simd/barrier.inl"
#include "millrace/core/detail/simd/each_target.inl"

#endif  // MILLRACE_CORE_DETAIL_SIMD_BARRIER_HPP
