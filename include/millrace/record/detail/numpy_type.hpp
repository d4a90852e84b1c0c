// NumPy's codes for element types, which .beton and .npy both use.
#ifndef MILLRACE_RECORD_DETAIL_NUMPY_TYPE_HPP
#define MILLRACE_RECORD_DETAIL_NUMPY_TYPE_HPP

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/core/detail/numpy_code.hpp"
#include "millrace/record/element_type.hpp"

namespace millrace::inline v1::detail {

/// `errc::unsupported` if NumPy lacks the type.
inline std::string numpy_code(element_type type) {
  if (facts_of(type).numpy_kind == 0)
    fail(errc::unsupported, "a .npy file cannot hold ", to_string(type));
  return numpy_code(facts_of(type).numpy_kind, size_of(type));
}

/// The type for a code such as "<f4"; nothing if it is big-endian or no plain number.
inline std::optional<element_type> element_type_for(std::string_view code) {
  for (std::size_t number = 0; number < element_table.size(); ++number) {
    const element_facts& facts = element_table[number];
    if (facts.numpy_kind != 0 && numpy_code(facts.numpy_kind, facts.size) == code)
      return static_cast<element_type>(number);
  }
  return std::nullopt;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_RECORD_DETAIL_NUMPY_TYPE_HPP
