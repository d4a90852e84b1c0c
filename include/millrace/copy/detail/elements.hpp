// Tensors as runs of bytes, and new ones shaped like them.
#ifndef MILLRACE_COPY_DETAIL_ELEMENTS_HPP
#define MILLRACE_COPY_DETAIL_ELEMENTS_HPP

#include <algorithm>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <vector>

#include "millrace/core/detail/contiguous.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1::detail {

template <class Expression>
using element_of = std::remove_cv_t<typename std::remove_cvref_t<Expression>::value_type>;

/// An xtensor expression whose elements can be copied as bytes.
template <class Expression>
concept plain_tensor = tensor_of<Expression, element_of<Expression>> &&
                       std::is_trivially_copyable_v<element_of<Expression>>;

/// A new `tensor` of `Like`'s elements and rank, or its like with a rank known at run time.
template <class Like, class Shape>
auto new_tensor(const Shape& shape) {
  using element = element_of<Like>;
  using shape_type = typename Like::shape_type;
  if constexpr (requires { std::tuple_size<shape_type>::value; }) {
    return tensor<element, std::tuple_size_v<shape_type>>::from_shape(shape);
  } else {
    using storage = xt::uvector<element, aligned_allocator<element>>;
    return xt::xarray_container<storage, xt::layout_type::row_major>::from_shape(shape);
  }
}

/// Has `write` produce the elements of `dst` in row-major order: in place where they lie so.
template <class Destination, class Write>
void write_elements(Destination& dst, const Write& write) {
  using element = element_of<Destination>;
  if constexpr (std::is_same_v<decltype(row_major_data(dst)), element*>) {
    if (element* const data = row_major_data(dst)) return write(data);
  }
  scratch_buffer apart;
  auto* const data = apart.reserve<element>(dst.size());
  write(data);
  std::copy_n(data, dst.size(), dst.template begin<xt::layout_type::row_major>());
}

template <class Shape>
std::size_t rows_in(const Shape& shape) {
  if (shape.size() == 0) fail(errc::invalid_argument, "cannot gather the rows of a scalar");
  return shape[0];
}

template <class Shape>
std::vector<std::size_t> gathered_shape(const Shape& shape, std::size_t rows) {
  rows_in(shape);
  std::vector<std::size_t> result(shape.begin(), shape.end());
  result.front() = rows;
  return result;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_COPY_DETAIL_ELEMENTS_HPP
