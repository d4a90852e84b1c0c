// The options of pooling, and of a network.
#ifndef MILLRACE_NET_OPTIONS_HPP
#define MILLRACE_NET_OPTIONS_HPP

#include <cstddef>

#include "millrace/conv/options.hpp"

namespace millrace::inline v1 {

/// As in PyTorch's `max_pool2d` and `avg_pool2d`.
struct pool_options {
  window_step size = 2;
  window_step stride = size;
  window_padding padding = 0;
  window_step dilation = 1;
  bool round_up = false;       ///< Keeps a last window that hangs over the edge: `ceil_mode`.
  bool count_padding = false;  ///< An average divides by the padding too: `count_include_pad`.
};

struct network_options {
  /// A graph or an input that needs a larger tensor is refused before the memory is taken.
  std::size_t max_tensor_bytes = std::size_t{1} << 32U;
  /// The limit on the total size of the tensors that constant folding computes.
  std::size_t max_folded_bytes = std::size_t{1} << 31U;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_OPTIONS_HPP
