// The xtensor types of the public API, and how an expression becomes contiguous memory.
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

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "millrace/core/error.hpp"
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

namespace detail {

/// The shape of `expression`; an error that names it as `what` unless it has `Rank` dimensions.
template <std::size_t Rank, class Expression>
std::array<std::size_t, Rank> shape_of(const Expression& expression, std::string_view what) {
  if (expression.dimension() != Rank) {
    fail(errc::invalid_argument, what, " must have ", Rank,
         Rank == 1 ? " dimension" : " dimensions", ", but has shape ",
         shape_text(expression.shape()));
  }
  std::array<std::size_t, Rank> shape{};
  std::copy_n(expression.shape().begin(), Rank, shape.begin());
  return shape;
}

// A flattened view claims a data interface too, but its storage is a pair of iterators.
template <class Expression>
concept lies_in_memory =
    xt::has_data_interface<Expression>::value && xt::has_strides<Expression>::value &&
    std::is_pointer_v<decltype(std::declval<const Expression&>().storage().data())>;

/// The first element if `expression` lies in memory in row-major order with no gaps, else null.
template <class Expression>
auto* row_major_data(Expression& expression) noexcept {
  using plain = std::remove_const_t<Expression>;
  if constexpr (lies_in_memory<plain>) {
    // Judged by the strides, since a view's layout() may be dynamic although it has no gaps.
    bool packed = true;
    std::size_t step = 1;
    for (std::size_t axis = expression.dimension(); axis-- > 0;) {
      const auto extent = static_cast<std::size_t>(expression.shape()[axis]);
      if (extent != 1 && static_cast<std::size_t>(expression.strides()[axis]) != step) {
        packed = false;
      }
      step *= extent;
    }
    return packed ? expression.data() + expression.data_offset() : nullptr;
  } else {
    return static_cast<const std::remove_cv_t<typename plain::value_type>*>(nullptr);
  }
}

/// An expression's elements in row-major order: in place where they lie so, otherwise evaluated.
/// Valid while the expression lives.
template <class T>
class contiguous {
 public:
  template <tensor_of<T> Expression>
  explicit contiguous(const Expression& expression) : data_{row_major_data(expression)} {
    if (data_ != nullptr) return;
    evaluated_.resize(expression.size());
    std::copy_n(expression.template cbegin<xt::layout_type::row_major>(), evaluated_.size(),
                evaluated_.data());
    data_ = evaluated_.data();
  }
  contiguous(const contiguous&) = delete;
  contiguous& operator=(const contiguous&) = delete;
  ~contiguous() = default;

  [[nodiscard]] const T* data() const noexcept { return data_; }

 private:
  const T* data_;
  xt::uvector<T, aligned_allocator<T>> evaluated_;
};

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_TENSOR_HPP
