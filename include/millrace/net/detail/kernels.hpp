// Compiles the network's other kernels for each instruction set, beside those of convolution.
#ifndef MILLRACE_NET_DETAIL_KERNELS_HPP
#define MILLRACE_NET_DETAIL_KERNELS_HPP

#include <algorithm>
#include <cstddef>
#include <limits>
#include <numbers>
#include <numeric>

#include "millrace/conv/detail/kernels.hpp"
#include "millrace/net/detail/bind/windows.hpp"
#include "millrace/net/detail/operations.hpp"

#define MILLRACE_KERNELS "millrace/net/detail/kernels/all.inl"
#include "millrace/core/detail/simd/each_target.inl"

#endif  // MILLRACE_NET_DETAIL_KERNELS_HPP
