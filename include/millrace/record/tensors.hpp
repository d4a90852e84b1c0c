// Array values as xtensor sees them.
#ifndef MILLRACE_RECORD_TENSORS_HPP
#define MILLRACE_RECORD_TENSORS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "millrace/core/detail/contiguous.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/tensor.hpp"
#include "millrace/record/field_value.hpp"

namespace millrace::inline v1 {

/// An array value as a tensor, with no copy. Valid as long as the record that it came from.
template <array_element T, std::size_t Rank>
tensor_view<const T, Rank> as_tensor(const field_value& value) {
  const std::span<const T> elements = value.elements<T>();
  if (value.shape().size() != Rank) {
    detail::fail(errc::mismatch, "an array of ", value.type_name(),
                 " cannot be read as a tensor of rank ", Rank);
  }
  std::array<std::size_t, Rank> shape{};
  std::ranges::copy(value.shape(), shape.begin());
  return as_tensor(elements.data(), shape);
}

/// Gives any xtensor expression to a writer: `writer.add({as_array{boxes}})`. It converts to a
/// `field_value` that is valid while both it and the expression live.
template <array_element T>
class as_array {
 public:
  template <tensor_of<T> Expression>
  explicit as_array(const Expression& expression) : elements_{expression} {
    const std::vector<std::size_t> shape(expression.shape().begin(), expression.shape().end());
    value_ = field_value::array(element_type_of<T>, shape,
                                std::as_bytes(std::span{elements_.data(), expression.size()}));
  }

  operator field_value() const noexcept { return value_; }

 private:
  detail::contiguous<T> elements_;
  field_value value_;
};

template <class Expression>
as_array(const Expression&) -> as_array<std::remove_cv_t<typename Expression::value_type>>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_TENSORS_HPP
