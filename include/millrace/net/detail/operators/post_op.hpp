// The activation that a layer applies to its own outputs, in the form that its kernels take.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_POST_OP_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_POST_OP_HPP

#include <cstddef>
#include <optional>

#include "millrace/conv/detail/call.hpp"
#include "millrace/net/detail/kernels.hpp"
#include "millrace/net/detail/operators/table.hpp"

namespace millrace::inline v1::detail {

template <class... OnUse>
struct post_op {
  /// Kernels clamp in registers. Any other formula rewrites what they have stored, through `this`.
  [[nodiscard]] activation as_last_step() const {
    if (!function) return {};
    if (function->kind == formula::clamp) return {.low = function->y, .high = function->z};
    return {.rewrite = *this, .rewrites_anything = true};
  }

  void operator()(const output_block& done) const {
    const auto pitch = static_cast<std::ptrdiff_t>(done.step);
    const bool is_one_run = done.count == done.step;
    const element_block block{{{{done.first, 1, pitch}, {&function->y}, {&function->z}}},
                              done.first,
                              pitch,
                              is_one_run ? 1 : done.channels.count,
                              done.count * (is_one_run ? done.channels.count : 1)};
    dispatch([&](auto target) { map_block(target, function->kind, block); });
  }

  std::optional<pointwise> function;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_POST_OP_HPP
