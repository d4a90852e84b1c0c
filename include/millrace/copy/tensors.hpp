// Copy, fill, gather and clone for xtensor. Each takes an optional copier last.
#ifndef MILLRACE_COPY_TENSORS_HPP
#define MILLRACE_COPY_TENSORS_HPP

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "millrace/copy/copy.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1 {
namespace detail {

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

}  // namespace detail

/// Copies the elements of `src`; `errc::mismatch` unless `dst` has its shape.
template <detail::plain_tensor Destination, tensor_of<detail::element_of<Destination>> Source,
          class Stores = automatic, class Executor = thread_pool>
void copy(Destination&& dst, const Source& src, const copier<Stores, Executor>& with = {}) {
  using element = detail::element_of<Source>;
  if (!std::equal(dst.shape().begin(), dst.shape().end(), src.shape().begin(), src.shape().end())) {
    detail::fail(errc::mismatch, "cannot copy a tensor of shape ", detail::shape_text(src.shape()),
                 " to one of shape ", detail::shape_text(dst.shape()));
  }
  const detail::contiguous<element> from{src};
  detail::write_elements(
      dst, [&](element* to) { with.copy(to, from.data(), src.size() * sizeof(element)); });
}

/// Sets every element.
template <detail::plain_tensor Destination, class Stores = automatic, class Executor = thread_pool>
void fill(Destination&& dst, detail::element_of<Destination> value,
          const copier<Stores, Executor>& with = {}) {
  detail::write_elements(dst, [&](auto* to) { with.fill(to, value, dst.size()); });
}

/// Makes `dst[i]` a copy of `src[indices[i]]`, along the first axis; `errc::mismatch` unless `dst`
/// has that shape.
template <detail::plain_tensor Destination, tensor_of<detail::element_of<Destination>> Source,
          class Stores = automatic, class Executor = thread_pool>
void gather(Destination&& dst, const Source& src, std::span<const std::size_t> indices,
            const copier<Stores, Executor>& with = {}) {
  using element = detail::element_of<Source>;
  const std::size_t rows = detail::rows_in(src.shape());
  if (dst.dimension() != src.dimension() || dst.shape()[0] != indices.size() ||
      !std::equal(src.shape().begin() + 1, src.shape().end(), dst.shape().begin() + 1)) {
    detail::fail(errc::mismatch, "the gathered rows have shape ",
                 detail::shape_text(detail::gathered_shape(src.shape(), indices.size())),
                 ", but their destination has shape ", detail::shape_text(dst.shape()));
  }
  const std::size_t row_bytes = rows == 0 ? 0 : src.size() / rows * sizeof(element);
  const detail::contiguous<element> from{src};
  detail::write_elements(
      dst, [&](element* to) { with.gather(to, from.data(), rows, row_bytes, indices); });
}

/// The same, into a new tensor.
template <detail::plain_tensor Source, class Stores = automatic, class Executor = thread_pool>
auto gather(const Source& src, std::span<const std::size_t> indices,
            const copier<Stores, Executor>& with = {}) {
  auto result = detail::new_tensor<Source>(detail::gathered_shape(src.shape(), indices.size()));
  millrace::gather(result, src, indices, with);
  return result;
}

/// A copy in a new `tensor`, whose huge pages spare most of the page faults. For an expression
/// whose rank is not fixed, it is an xarray with the same allocator.
template <detail::plain_tensor Source, class Stores = automatic, class Executor = thread_pool>
auto clone(const Source& src, const copier<Stores, Executor>& with = {}) {
  auto result = detail::new_tensor<Source>(src.shape());
  millrace::copy(result, src, with);
  return result;
}

template <class Stores = automatic, class Executor = thread_pool>
tensor<std::byte, 1> clone(std::span<const std::byte> bytes,
                           const copier<Stores, Executor>& with = {}) {
  auto result = tensor<std::byte, 1>::from_shape({bytes.size()});
  with.copy(result.data(), bytes.data(), bytes.size());
  return result;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_COPY_TENSORS_HPP
