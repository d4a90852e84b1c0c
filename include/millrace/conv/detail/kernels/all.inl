// The convolution kernels, in dependency order.
// clang-format off
#include "millrace/conv/detail/kernels/vectors.inl"
#include "millrace/conv/detail/kernels/deliver.inl"
#include "millrace/conv/detail/kernels/locate.inl"
#include "millrace/conv/detail/kernels/pack.inl"
#include "millrace/conv/detail/kernels/multiply.inl"
#include "millrace/conv/detail/kernels/tiles.inl"
#include "millrace/conv/detail/kernels/depthwise_3x3.inl"
#include "millrace/conv/detail/kernels/depthwise_tiles.inl"
#include "millrace/conv/detail/kernels/depthwise.inl"
// clang-format on
