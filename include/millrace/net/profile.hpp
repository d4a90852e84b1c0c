// What each step of a network does, and how long it takes.
#ifndef MILLRACE_NET_PROFILE_HPP
#define MILLRACE_NET_PROFILE_HPP

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "millrace/conv/plan.hpp"

namespace millrace::inline v1 {

/// One step of a call: a node, with those that were fused into it.
struct layer_profile {
  std::string name;
  std::string operation;  ///< Such as "Conv+Add+Relu".
  std::vector<std::size_t> output_shape;
  std::optional<conv_plan> plan;  ///< For a convolution or a fully connected layer.
  double seconds = 0;
  precision_kind precision = precision_kind::float32;  ///< Q/DQ steps count as float32.
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_NET_PROFILE_HPP
