// Compiles the int8 kernels for each instruction set, beside those of float32.
#ifndef MILLRACE_CONV_DETAIL_INT8_KERNELS_HPP
#define MILLRACE_CONV_DETAIL_INT8_KERNELS_HPP

#include <cstring>
#include <numeric>
#include "millrace/conv/detail/int8/call.hpp"
#include "millrace/conv/detail/int8/dense_weights.hpp"
#include "millrace/conv/detail/int8/depthwise_weights.hpp"
#include "millrace/conv/detail/int8/sparse_weights.hpp"
#include "millrace/conv/detail/kernels.hpp"
#include "millrace/core/detail/simd/barrier.hpp"

#define MILLRACE_KERNELS "millrace/conv/detail/int8/kernels/all.inl"
#include "millrace/core/detail/simd/each_target.inl"

#endif  // MILLRACE_CONV_DETAIL_INT8_KERNELS_HPP
