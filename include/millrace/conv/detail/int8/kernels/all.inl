// The int8 kernels, each after those that it uses.
// clang-format off
#include "millrace/conv/detail/int8/kernels/instructions.inl"
#include "millrace/conv/detail/int8/kernels/convert.inl"
#include "millrace/conv/detail/int8/kernels/pack.inl"
#include "millrace/conv/detail/int8/kernels/sparse.inl"
#include "millrace/conv/detail/int8/kernels/dense.inl"
#include "millrace/conv/detail/int8/kernels/scale.inl"
#include "millrace/conv/detail/int8/kernels/epilogue.inl"
#include "millrace/conv/detail/int8/kernels/tiles.inl"
#include "millrace/conv/detail/int8/kernels/depthwise.inl"
// clang-format on
