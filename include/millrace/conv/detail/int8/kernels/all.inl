// The int8 kernels, each after those that it uses.
// clang-format off
#include "millrace/conv/detail/int8/kernels/instructions.inl"
#include "millrace/conv/detail/int8/kernels/levels.inl"
#include "millrace/conv/detail/int8/kernels/pack.inl"
#include "millrace/conv/detail/int8/kernels/multiply.inl"
#include "millrace/conv/detail/int8/kernels/deliver.inl"
#include "millrace/conv/detail/int8/kernels/tiles.inl"
// clang-format on
