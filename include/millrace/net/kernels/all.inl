// The kernels of the operators other than convolution.
// clang-format off
#include "millrace/net/kernels/elementwise.inl"
#include "millrace/net/kernels/pool.inl"
// clang-format on
