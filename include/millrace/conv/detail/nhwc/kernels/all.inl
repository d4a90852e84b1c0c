// The channels-last convolution kernels, each after those that it uses.
// clang-format off
#include "millrace/conv/detail/nhwc/kernels/gemm.inl"
#include "millrace/conv/detail/nhwc/kernels/sparse_input.inl"
#include "millrace/conv/detail/nhwc/kernels/direct.inl"
#include "millrace/conv/detail/nhwc/kernels/winograd.inl"
#include "millrace/conv/detail/nhwc/kernels/depthwise.inl"
#include "millrace/conv/detail/nhwc/kernels/transpose.inl"
// clang-format on
