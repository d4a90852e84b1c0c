// Compiles the non-convolution kernels for each instruction set.
#ifndef MILLRACE_NET_DETAIL_KERNELS_HPP
#define MILLRACE_NET_DETAIL_KERNELS_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <numeric>
#include <utility>

#include "millrace/conv/detail/int8/kernels.hpp"
#include "millrace/conv/detail/nhwc/kernels.hpp"
#include "millrace/net/detail/kernels/arguments.hpp"
#include "millrace/net/detail/operators/window_sizes.hpp"

#define MILLRACE_KERNELS "millrace/net/detail/kernels/all.inl"
#include "millrace/core/detail/simd/each_target.inl"

#endif  // MILLRACE_NET_DETAIL_KERNELS_HPP
