// Binding any node, and working out at once one whose inputs are all known.
#ifndef MILLRACE_NET_DETAIL_EVALUATE_HPP
#define MILLRACE_NET_DETAIL_EVALUATE_HPP

#include <cstddef>
#include <memory>
#include <variant>
#include <vector>

#include "millrace/net/detail/bind/layer.hpp"
#include "millrace/net/detail/bind/math.hpp"
#include "millrace/net/detail/bind/shapes.hpp"

namespace millrace::inline v1::detail {

/// Runs `work`, and names `subject` in any error from it.
template <class Work>
auto on_behalf_of(const node& subject, const Work& work) {
  try {
    return work();
  } catch (const error& cause) {
    fail(cause.code(), "node \"", subject.name, "\" (", subject.kind, "): ", cause.what());
  }
}

/// Operations that wait for constant inputs have none: `compile` replaces them.
template <class... OnUse>
bool can_bind(const operation& action) {
  return std::visit([](const auto& each) { return requires { bind_to(each, operands{}); }; },
                    action);
}

template <class... OnUse>
binding bind_operation(const operation& action, operands in) {
  return std::visit(
      [&](const auto& each) -> binding {
        if constexpr (requires { bind_to(each, in); }) {
          return bind_to(each, in);
        } else {
          fail(errc::unsupported, "it has not been compiled");
        }
      },
      action);
}

/// A dimension of 0 counts as 1, so that no other can be out of all proportion.
inline void require_size_within(const dims& shape, std::size_t max_bytes) {
  std::size_t bytes = sizeof(float);
  for (const std::size_t extent : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::size_t>(extent, 1), &bytes) ||
        bytes > max_bytes) {
      fail(errc::limit_exceeded, "a tensor of shape ", shape_text(shape), " is past the limit of ",
           max_bytes, " bytes (max_tensor_bytes)");
    }
  }
}

template <class... OnUse>
bool all_known(operands in) {
  return std::all_of(in.begin(), in.end(),
                     [](const operand& each) { return each.known != nullptr; });
}

template <class... OnUse>
shared_constant evaluate(const binding& bound, operands in) {
  if (!bound.run) {
    if (in[0].shape == bound.shape) return in[0].known;
    const auto reshaped = std::make_shared<constant>(*in[0].known);
    reshaped->shape = bound.shape;
    return reshaped;
  }
  const auto result = std::make_shared<constant>(bound.shape, bound.integer);
  std::vector<place> places;
  for (const operand& each : in) {
    places.push_back({place::region::constant, each.known ? each.known->data() : nullptr});
  }
  const serial this_thread;
  if (element_count(bound.shape) != 0) bound.run({{}, places, result->data(), this_thread});
  return result;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_EVALUATE_HPP
