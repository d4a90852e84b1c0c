// The xtensor types of the public API.
#ifndef MILLRACE_CORE_TENSOR_HPP
#define MILLRACE_CORE_TENSOR_HPP

#if __has_include(<xtensor/containers/xtensor.hpp>)  // xtensor 0.26 and later
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/containers/xarray.hpp>
#include <xtensor/containers/xtensor.hpp>
#else
#if !__has_include(<xtensor/xtensor.hpp>)
#error "Millrace needs the headers of xtensor (Debian: libxtensor-dev)"
#endif
#include <xtensor/xadapt.hpp>
#include <xtensor/xarray.hpp>
#include <xtensor/xtensor.hpp>
#endif

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>

#include "millrace/core/memory.hpp"
#include "millrace/core/shape.hpp"

namespace millrace::inline v1 {

/// An owning xtensor: row-major and aligned, whatever the host's xtensor macros say.
template <class T, std::size_t Rank>
using tensor =
    xt::xtensor_container<xt::uvector<T, aligned_allocator<T>>, Rank, xt::layout_type::row_major>;

/// A `tensor` whose rank is known only at run time.
template <class T>
using dynamic_tensor =
    xt::xarray_container<xt::uvector<T, aligned_allocator<T>>, xt::layout_type::row_major,
                         xt::svector<std::size_t, 8, std::allocator<std::size_t>>>;

/// A row-major xtensor over memory that it does not own. `T` may be const.
template <class T, std::size_t Rank>
using tensor_view = xt::xtensor_adaptor<
    xt::xbuffer_adaptor<T*, xt::no_ownership, std::allocator<std::remove_const_t<T>>>, Rank,
    xt::layout_type::row_major>;

/// Any xtensor container, view or lazy expression whose elements are `T`.
template <class Expression, class T>
concept tensor_of =
    xt::is_xexpression<std::remove_cvref_t<Expression>>::value &&
    std::same_as<std::remove_cv_t<typename std::remove_cvref_t<Expression>::value_type>, T>;

/// A caller's row-major buffer as a tensor, with no copy. Valid as long as the buffer.
template <class T, std::size_t Rank>
tensor_view<T, Rank> as_tensor(T* data, const std::array<std::size_t, Rank>& shape) {
  using view = tensor_view<T, Rank>;
  return view{typename view::storage_type{data, detail::element_count(shape)}, shape};
}

/// The same with the shape in braces: `as_tensor(data, {1, 3, 224, 224})`.
template <class T, std::size_t Rank>
tensor_view<T, Rank> as_tensor(T* data, const std::size_t (&shape)[Rank]) {
  return millrace::as_tensor(data, std::to_array(shape));
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_TENSOR_HPP
