// Compiles the channels-last kernels for each instruction set, beside the NCHW ones.
#ifndef MILLRACE_CONV_DETAIL_NHWC_KERNELS_HPP
#define MILLRACE_CONV_DETAIL_NHWC_KERNELS_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "millrace/conv/detail/kernels.hpp"
#include "millrace/conv/detail/nhwc/call.hpp"
#include "millrace/conv/detail/nhwc/depthwise_weights.hpp"
#include "millrace/conv/detail/nhwc/panels.hpp"
#include "millrace/conv/detail/nhwc/winograd.hpp"

#define MILLRACE_KERNELS "millrace/conv/detail/nhwc/kernels/all.inl"
#include "millrace/core/detail/simd/each_target.inl"

#endif  // MILLRACE_CONV_DETAIL_NHWC_KERNELS_HPP
