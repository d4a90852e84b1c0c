// Compiles the convolution kernels for each instruction set.
#ifndef MILLRACE_CONV_KERNELS_HPP
#define MILLRACE_CONV_KERNELS_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "millrace/conv/call.hpp"
#include "millrace/conv/dense_weights.hpp"
#include "millrace/conv/depthwise_weights.hpp"
#include "millrace/conv/sparse_weights.hpp"
#include "millrace/copy/stores.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/simd.hpp"

#define MILLRACE_KERNELS "millrace/conv/kernels/all.inl"
#include "millrace/core/simd/each_target.inl"

#endif  // MILLRACE_CONV_KERNELS_HPP
