// Compiles the convolution kernels for each instruction set.
#ifndef MILLRACE_CONV_DETAIL_KERNELS_HPP
#define MILLRACE_CONV_DETAIL_KERNELS_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "millrace/conv/detail/call.hpp"
#include "millrace/conv/detail/weights/dense.hpp"
#include "millrace/conv/detail/weights/depthwise.hpp"
#include "millrace/conv/detail/weights/sparse.hpp"
#include "millrace/copy/detail/stores.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/core/memory.hpp"

#define MILLRACE_KERNELS "millrace/conv/detail/kernels/all.inl"
#include "millrace/core/detail/simd/each_target.inl"

#endif  // MILLRACE_CONV_DETAIL_KERNELS_HPP
