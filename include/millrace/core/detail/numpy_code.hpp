// NumPy's codes for types of plain numbers.
#ifndef MILLRACE_CORE_DETAIL_NUMPY_CODE_HPP
#define MILLRACE_CORE_DETAIL_NUMPY_CODE_HPP

#include <cstddef>
#include <string>
#include <type_traits>

#include "millrace/core/error.hpp"

namespace millrace::inline v1::detail {

/// Such as "<f4". `kind` is one of b, i, u and f.
inline std::string numpy_code(char kind, std::size_t size) {
  return concat(size == 1 ? '|' : '<', kind, size);
}

template <class T>
  requires std::is_arithmetic_v<T>
std::string numpy_code() {
  const char integer = std::is_signed_v<T> ? 'i' : 'u';
  const char number = std::is_floating_point_v<T> ? 'f' : integer;
  return numpy_code(std::is_same_v<T, bool> ? 'b' : number, sizeof(T));
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_NUMPY_CODE_HPP
