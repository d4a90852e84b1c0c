// A network's inputs and outputs.
#ifndef MILLRACE_NET_PORT_HPP
#define MILLRACE_NET_PORT_HPP

#include <cstddef>
#include <string>
#include <vector>

namespace millrace::inline v1 {

/// A tensor's element type. Reals are computed in float32, and integers in int64. `uint8` and
/// `int8` are pixels or quantised values.
enum class element_kind { real, integer, boolean, uint8, int8 };

struct port {
  std::string name;
  element_kind kind = element_kind::real;
  /// An input's shape, with `varying` for dynamic dimensions. Empty for an output, whose shape
  /// depends on the call.
  std::vector<std::size_t> shape = {};
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_PORT_HPP
