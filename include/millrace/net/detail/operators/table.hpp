// What a node of each operator may have. The rows are in net/operators.ipp.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_TABLE_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_TABLE_HPP

#include <array>
#include <cstddef>
#include <string_view>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/net/detail/dataflow.hpp"

namespace millrace::inline v1::detail {

struct operator_row {
  std::string_view kind;
  operand (*rule)(node_call&);  ///< Null for those that only ever run as a packed layer.
  std::array<std::size_t, 2> inputs{1, 1};  ///< The least and the most.
  std::string_view attributes = {};         ///< With spaces between them.
  std::size_t outputs = 1;                  ///< The most.
  /// This input and those after it must not depend on the values of the network's input.
  std::size_t first_fixed = SIZE_MAX;
};

/// Null if there is none.
MILLRACE_ON_USE
const operator_row* find_operator(std::string_view kind);

/// Throws `errc::unsupported` for an attribute whose value rules a node out, whatever its inputs.
MILLRACE_ON_USE
void check_attributes(const node& given);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_TABLE_HPP
