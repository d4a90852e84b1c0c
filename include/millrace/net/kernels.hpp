// Compiles the network's other kernels for each instruction set, beside those of convolution.
#ifndef MILLRACE_NET_KERNELS_HPP
#define MILLRACE_NET_KERNELS_HPP

#include <algorithm>
#include <cstddef>
#include <limits>
#include <numbers>
#include <numeric>

#include "millrace/conv/kernels.hpp"
#include "millrace/net/operations.hpp"
#include "millrace/net/windows.hpp"

#define MILLRACE_KERNELS "millrace/net/kernels/all.inl"
#include "millrace/core/simd/each_target.inl"

#endif  // MILLRACE_NET_KERNELS_HPP
