// Copy, fill, gather and clone for xtensor. Each takes an optional copier last.
#ifndef MILLRACE_COPY_TENSORS_HPP
#define MILLRACE_COPY_TENSORS_HPP

#include <algorithm>
#include <cstddef>
#include <span>

#include "millrace/copy/copy.hpp"
#include "millrace/copy/detail/elements.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1 {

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
