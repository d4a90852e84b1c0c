// Counting and printing the shape of a tensor.
#ifndef MILLRACE_CORE_SHAPE_HPP
#define MILLRACE_CORE_SHAPE_HPP

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

#include "millrace/core/error.hpp"

namespace millrace::inline v1 {

/// In a shape, an extent that each record of an array field, or each call of a network, chooses.
inline constexpr std::size_t varying = std::numeric_limits<std::size_t>::max();

namespace detail {

template <class Shape>
std::size_t element_count(const Shape& shape, std::string_view what = "a tensor") {
  std::size_t count = 1;
  for (const auto extent : shape) {
    count = checked_product({count, static_cast<std::size_t>(extent)}, what);
  }
  return count;
}

/// A shape as "(16, 3, 224, 224)".
template <class Shape>
std::string shape_text(const Shape& shape) {
  std::string text;
  for (const auto extent : shape) text = concat(text, text.empty() ? "" : ", ", extent);
  return concat('(', text, ')');
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_SHAPE_HPP
