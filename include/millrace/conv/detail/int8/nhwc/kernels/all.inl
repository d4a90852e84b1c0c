// The channels-last int8 kernels, each after those that it uses.
// clang-format off
#include "millrace/conv/detail/int8/nhwc/kernels/epilogue.inl"
#include "millrace/conv/detail/int8/nhwc/kernels/gemm.inl"
#include "millrace/conv/detail/int8/nhwc/kernels/im2col.inl"
#include "millrace/conv/detail/int8/nhwc/kernels/direct.inl"
#include "millrace/conv/detail/int8/nhwc/kernels/sparse_input.inl"
#include "millrace/conv/detail/int8/nhwc/kernels/block_sparse_epilogue.inl"
#include "millrace/conv/detail/int8/nhwc/kernels/block_sparse.inl"
#include "millrace/conv/detail/int8/nhwc/kernels/depthwise.inl"
// clang-format on
