// The kernels of the operators other than convolution.
// clang-format off
#include "millrace/net/detail/kernels/elementwise.inl"
#include "millrace/net/detail/kernels/pool.inl"
// clang-format on
