// The non-convolution kernels, in dependency order.
// clang-format off
#include "millrace/net/detail/kernels/math.inl"
#include "millrace/net/detail/kernels/elementwise.inl"
#include "millrace/net/detail/kernels/lines.inl"
#include "millrace/net/detail/kernels/copy.inl"
#include "millrace/net/detail/kernels/product.inl"
#include "millrace/net/detail/kernels/grid_sample.inl"
#include "millrace/net/detail/kernels/pool.inl"
#include "millrace/net/detail/kernels/bytes.inl"
#include "millrace/net/detail/kernels/byte_pool.inl"
// clang-format on
