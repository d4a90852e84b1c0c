// Compiles the channels-last int8 kernels for each instruction set, beside the NCHW ones.
#ifndef MILLRACE_CONV_DETAIL_INT8_NHWC_KERNELS_HPP
#define MILLRACE_CONV_DETAIL_INT8_NHWC_KERNELS_HPP

#include "millrace/conv/detail/int8/kernels.hpp"
#include "millrace/conv/detail/int8/nhwc/block_sparse_weights.hpp"
#include "millrace/conv/detail/int8/nhwc/non_zero_lists.hpp"
#include "millrace/conv/detail/int8/nhwc/panels.hpp"
#include "millrace/conv/detail/nhwc/indirection.hpp"
#include "millrace/core/os/machine.hpp"

#define MILLRACE_KERNELS "millrace/conv/detail/int8/nhwc/kernels/all.inl"
#include "millrace/core/detail/simd/each_target.inl"

#endif  // MILLRACE_CONV_DETAIL_INT8_NHWC_KERNELS_HPP
