// How an xtensor expression becomes a shape and contiguous memory.
#ifndef MILLRACE_CORE_DETAIL_CONTIGUOUS_HPP
#define MILLRACE_CORE_DETAIL_CONTIGUOUS_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include "millrace/core/error.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/shape.hpp"
#include "millrace/core/tensor.hpp"

namespace millrace::inline v1::detail {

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

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_CONTIGUOUS_HPP
