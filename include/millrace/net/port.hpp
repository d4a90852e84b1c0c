// A network's inputs and outputs.
#ifndef MILLRACE_NET_PORT_HPP
#define MILLRACE_NET_PORT_HPP

#include <cstddef>
#include <string>
#include <vector>

namespace millrace::inline v1 {

/// What a tensor in a network holds. Reals are computed in float32, and integers in int64. The last
/// two are pixels, or the levels of a quantised tensor.
enum class element_kind { real, integer, boolean, uint8, int8 };

struct port {
  std::string name;
  element_kind kind = element_kind::real;
  /// Of an input, with `varying` for the dimensions that each call may choose. An output's follows
  /// from those of a call, and is left empty.
  std::vector<std::size_t> shape = {};
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_PORT_HPP
