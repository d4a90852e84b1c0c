// Checks a caller's tensors before the kernels get their memory.
#ifndef MILLRACE_CONV_DETAIL_OPERANDS_HPP
#define MILLRACE_CONV_DETAIL_OPERANDS_HPP

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <type_traits>

#include "millrace/core/detail/contiguous.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1::detail {

/// Anything that a caller may have meant as a tensor. Signatures accept all of these, so that a
/// mistake gets the message of `check_float_tensors` and not a list of overloads.
template <class Given, class Plain = std::decay_t<Given>>
concept array_like = std::is_pointer_v<Plain> || requires { typename Plain::value_type; };

template <class... Given>
constexpr bool check_float_tensors() {
  constexpr bool fit = (tensor_of<Given, float> && ...);
  static_assert(
      fit,
      "millrace: weights, inputs and outputs are xtensor expressions of float, such as "
      "millrace::tensor<float, 4>. Convert other numbers with xt::cast<float>(values), and "
      "view a std::vector or a pointer with millrace::as_tensor(data, shape)");
  return fit;
}

template <class Element, class... Given>
constexpr bool check_tensors_of() {
  if constexpr (std::is_same_v<Element, float>) {
    return check_float_tensors<Given...>();
  } else {
    constexpr bool fit = (tensor_of<Given, Element> && ...);
    static_assert(
        fit,
        "millrace: the tensors of a quantized<Input, Output> layer are xtensor expressions "
        "of those types, such as millrace::tensor<std::uint8_t, 4>");
    return fit;
  }
}

inline bool overlap(std::span<const std::byte> a, std::span<const std::byte> b) noexcept {
  constexpr std::less<const std::byte*> before;
  return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
         before(b.data(), a.data() + a.size());
}

template <class Expression, class Shape>
bool is_shaped(const Expression& expression, const Shape& shape) {
  return std::equal(expression.shape().begin(), expression.shape().end(), shape.begin(),
                    shape.end(),
                    [](auto a, std::size_t b) { return static_cast<std::size_t>(a) == b; });
}

template <class Expression, class Shape>
void require_shape(const Expression& expression, const Shape& shape, std::string_view what) {
  if (!is_shaped(expression, shape)) {
    fail(errc::mismatch, what, " has shape ", shape_text(expression.shape()), ", but must have ",
         shape_text(shape));
  }
}

template <class Tensor>
auto writable_values(Tensor& values, std::string_view what) {
  auto* data = row_major_data(values);
  if (data == nullptr && values.size() != 0) {
    fail(errc::invalid_argument, what, " must be contiguous and row-major");
  }
  return std::span{data, values.size()};
}

/// True of xtensor's containers, and false of its adaptors and views.
template <class Tensor>
inline constexpr bool owns_memory = false;
template <class Storage, std::size_t Rank, xt::layout_type Layout, class Tag>
inline constexpr bool owns_memory<xt::xtensor_container<Storage, Rank, Layout, Tag>> = true;
template <class Storage, xt::layout_type Layout, class Shape, class Tag>
inline constexpr bool owns_memory<xt::xarray_container<Storage, Layout, Shape, Tag>> = true;

template <class Output>
void require_apart(const Output& output, std::span<const std::byte> input) {
  if (const auto* now = row_major_data(output);
      now && overlap(std::as_bytes(std::span{now, output.size()}), input)) {
    fail(errc::invalid_argument, "the output overlaps the input; give it memory of its own");
  }
}

/// The memory of `output`, which is resized to `shape` if it owns its memory and must otherwise
/// have that shape.
template <class Output, class Shape>
auto claim_output(Output& output, const Shape& shape) {
  if constexpr (owns_memory<Output>) {
    constexpr std::size_t rank = xt::get_rank<Output>::value;
    const bool rank_fits = rank == SIZE_MAX || rank == shape.size();
    if (rank_fits && !is_shaped(output, shape)) {
      auto wanted = xtl::make_sequence<typename Output::shape_type>(shape.size(), 0);
      std::copy_n(shape.begin(), wanted.size(), wanted.begin());
      output.resize(wanted);
    }
  }
  require_shape(output, shape, "the output");
  return writable_values(output, "the output");
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CONV_DETAIL_OPERANDS_HPP
