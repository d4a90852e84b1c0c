// What the importer, the passes and the planner know of an operator. The rows are in
// net/operators.ipp.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_TABLE_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_TABLE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/net/detail/kernels/arguments.hpp"

namespace millrace::inline v1::detail {

struct node;
struct node_call;
struct operand;

enum class trait : std::uint32_t {
  none = 0,
  elementwise = 1U << 0U,  ///< On a quantised tensor, it can become a lookup table.
  moves_only = 1U << 1U,   ///< It rearranges the elements of its first input, of any type.
  takes_bytes = 1U << 2U,  ///< Accepts uint8 and int8 tensors too.
  reads_shape = 1U << 3U,  ///< It ignores the values of its input.
  adds = 1U << 4U,         ///< This and the next two have exactly two inputs.
  multiplies = 1U << 5U,
  divides = 1U << 6U,
  convolves = 1U << 7U,
  deconvolves = 1U << 8U,
  multiplies_matrices = 1U << 9U,
  has_addend = 1U << 10U,  ///< As Gemm: its inputs are matrices, and the third one broadcasts.
  normalizes_batch = 1U << 11U,
  pools = 1U << 12U,  ///< Over a sliding window: the maximum, unless it `averages`.
  averages = 1U << 13U,
  resizes = 1U << 14U,
  concatenates = 1U << 15U,
  slices = 1U << 16U,
  gathers = 1U << 17U,
  casts = 1U << 18U,  ///< To the type in its attribute "to".
  quantizes = 1U << 19U,
  dequantizes = 1U << 20U,
  typed_by_last = 1U << 21U,  ///< Its output has the element type of its last input, not its first.
  gives_indices = 1U << 22U,  ///< Its last possible output is int64.
  gives_booleans = 1U << 23U,  ///< Its last possible output is boolean.
  typed_by_value =
      1U << 24U,  ///< Its output has the element type of its one attribute, or float32.
  /// Its second and third inputs scale and shift its result, as in a layer normalisation.
  scales_and_shifts = 1U << 25U,
  reduces = 1U << 26U,  ///< Along whole axes.
};

constexpr trait operator|(trait a, trait b) noexcept {
  return trait{static_cast<std::uint32_t>(a) | static_cast<std::uint32_t>(b)};
}

/// A unary formula with constant parameters y and z. A layer can fuse it as a post-op.
struct pointwise {
  formula kind;
  float y = 0;
  float z = 0;
};

struct operator_row {
  std::string_view kind;
  operand (*rule)(node_call&);  ///< Null for operators that run only as a packed layer.
  trait traits = trait::none;
  std::array<std::size_t, 2> inputs{1, 1};  ///< Minimum and maximum count.
  std::string_view attributes = {};         ///< Accepted names, space-separated.
  std::size_t outputs = 1;                  ///< Maximum count.
  /// This input and those after it must not depend on the values of the network's input.
  std::size_t first_fixed = SIZE_MAX;
  /// Its `y` and `z` are the defaults of the first two `attributes`.
  std::optional<pointwise> function = {};

  [[nodiscard]] bool accepts(std::string_view attribute) const noexcept {
    for (std::string_view rest = attributes; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      if (name == attribute) return true;
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    }
    return false;
  }
};

/// Null for an unsupported operator.
MILLRACE_ON_USE
const operator_row* find_operator(std::string_view kind);

/// Throws `errc::unsupported` for an attribute value that is unsupported whatever the inputs.
MILLRACE_ON_USE
void check_attributes(const node& given);

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_TABLE_HPP
