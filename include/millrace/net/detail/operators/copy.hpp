// Strided copies, for layout changes that a view cannot express.
#ifndef MILLRACE_NET_DETAIL_OPERATORS_COPY_HPP
#define MILLRACE_NET_DETAIL_OPERATORS_COPY_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include "millrace/net/detail/kernels.hpp"
#include "millrace/net/detail/operators/node_call.hpp"
#include "millrace/net/detail/plan/walk.hpp"

namespace millrace::inline v1::detail {

template <class T>
void copy_block(const element_block& block) {
  const auto [first, step, row_step] = block.in[0];
  std::array<std::size_t, 2> done{};
  if constexpr (std::is_same_v<T, float>) {
    if (step != 1 && block.count > 1)
      done = dispatch([&](auto target) { return copy_vectors(target, block); });
  } else if constexpr (sizeof(T) == 1) {
    if (row_step == 1 && (block.count == 2 || block.count == 3) &&
        std::cmp_equal(block.out_row_step, block.count))
      return dispatch([&](auto target) { interleave_bytes(target, block); });
    if (row_step == 1 && step != 1 && block.rows >= 16 && block.count >= 16)
      return dispatch_narrow([&](auto target) { transpose_bytes(target, block); });
  }
  const auto count = static_cast<std::ptrdiff_t>(block.count);
  for (std::size_t y = done[1] == block.count ? done[0] : 0; y < block.rows; ++y) {
    const T* from = static_cast<const T*>(first) + static_cast<std::ptrdiff_t>(y) * row_step;
    T* to = static_cast<T*>(block.out) + static_cast<std::ptrdiff_t>(y) * block.out_row_step;
    if (step == 1) {
      std::copy_n(from, count, to);
    } else {
      for (auto x = static_cast<std::ptrdiff_t>(y < done[0] ? done[1] : 0); x < count; ++x)
        to[x] = from[x * step];
    }
  }
}

/// Copies a step's input into a strided view of its output.
class strided_copy {
 public:
  strided_copy(const operand& from, const operand& to)
      : walk_{walk_of(from, to)}, offset_{to.offset}, kind_{to.kind} {}

  void run(const step_context& step, std::size_t input) const {
    if (is_byte(kind_)) return run_as<std::uint8_t>(step, input);
    kind_ == element_kind::integer ? run_as<std::int64_t>(step, input) : run_as<float>(step, input);
  }

 private:
  static strided_walk walk_of(const operand& from, const operand& to) {
    strided_walk walk{{to, from}};
    walk.choose_rows_for_transposing();
    return walk;
  }

  template <class T>
  void run_as(const step_context& step, std::size_t input) const {
    walk_.for_each_block(
        step, [&](const strided_walk::offsets& start, std::size_t rows, std::size_t count) {
          copy_block<T>({{{{step.input<T>(input) + start[1], walk_.columns().strides[1],
                            walk_.rows().strides[1]}}},
                         step.output<T>() + offset_ + start[0],
                         walk_.rows().strides[0],
                         rows,
                         count});
        });
  }

  strided_walk walk_;
  std::ptrdiff_t offset_;
  element_kind kind_;
};

/// `value` packed with its axes in `order`. Adds a Copy step unless it has that layout already.
inline operand laid_out(builder& plan, const operand& value, const axis_order& order) {
  if (value.is_packed(order)) return value;
  plan.require_size(value.shape, value.kind);
  const operand result = operand::packed(value.kind, value.shape, order);
  return plan.compute(
      result, {value},
      [copy = strided_copy{value, result}](const step_context& step) { copy.run(step, 0); },
      {.kind = "Copy"});
}

inline operand laid_out(builder& plan, const operand& value) {
  return laid_out(plan, value, row_major(value.rank()));
}

/// `shape` has as many elements as `value`.
inline operand reshaped(builder& plan, const operand& value, const dims& shape) {
  if (std::optional<operand> view = value.viewed_as(shape)) return *view;
  // The copy keeps the layout where it can, so that a channels-last tensor stays one.
  const bool keeps_order =
      operand::packed(value.kind, value.shape, value.order()).viewed_as(shape).has_value();
  return *laid_out(plan, value, keeps_order ? value.order() : row_major(value.rank()))
              .viewed_as(shape);
}

/// The values of a constant operand, in row-major order.
inline shared_constant constant_of(builder& plan, const operand& value) {
  const operand plain = laid_out(plan, value);
  if (plain.known->shape == plain.shape && plain.known->kind == plain.kind) return plain.known;
  const auto copy = [bytes = plain.count() * element_bytes(plain.kind)](const step_context& step) {
    std::memcpy(step.result, step.input<std::byte>(), bytes);
  };
  return plan.compute(operand::packed(plain.kind, plain.shape), {plain}, copy).known;
}

/// An input that decides a shape, and so must be known while the call is planned.
inline shared_constant known_input(node_call& call, std::size_t index) {
  if (!call.input(index).known)
    fail(errc::unsupported, "input ", index, " is computed from the values of the network's input");
  call.plan.require_size(call.input(index).shape, call.input(index).kind);
  return constant_of(call.plan, call.input(index));
}

/// A list that is an attribute in old opsets, and an input in new ones. Empty if absent.
inline integer_list known_integers(node_call& call, std::size_t index,
                                   std::string_view attribute_name = {}) {
  if (!call.has(index)) return call.subject.integers(attribute_name);
  if (!call.input(index).is_integer()) fail(errc::corrupt, "input ", index, " must be integers");
  return known_input(call, index)->integers;
}

inline dims known_extents(node_call& call, std::size_t index) {
  static_cast<void>(call.input(index));
  const integer_list given = known_integers(call, index);
  if (std::any_of(given.begin(), given.end(), [](std::int64_t extent) { return extent < 0; })) {
    fail(errc::corrupt, "input ", index, " has a negative size: ", shape_text(given));
  }
  return {given.begin(), given.end()};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_OPERATORS_COPY_HPP
