// The convolution kernels, each after those that it uses.
// clang-format off
#include "millrace/conv/kernels/vectors.inl"
#include "millrace/conv/kernels/deliver.inl"
#include "millrace/conv/kernels/locate.inl"
#include "millrace/conv/kernels/pack.inl"
#include "millrace/conv/kernels/multiply.inl"
#include "millrace/conv/kernels/tiles.inl"
#include "millrace/conv/kernels/depthwise_3x3.inl"
#include "millrace/conv/kernels/depthwise.inl"
// clang-format on
