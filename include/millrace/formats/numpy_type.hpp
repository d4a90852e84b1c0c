// NumPy's codes for element types, which .beton and .npy both use.
#ifndef MILLRACE_FORMATS_NUMPY_TYPE_HPP
#define MILLRACE_FORMATS_NUMPY_TYPE_HPP

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "millrace/record/element_type.hpp"

namespace millrace::inline v1::detail {

/// The type for a code such as "<f4"; nothing if it is big-endian or no plain number.
inline std::optional<element_type> element_type_for(std::string_view code) noexcept {
  using enum element_type;
  constexpr auto types = std::to_array<std::pair<std::string_view, element_type>>({
      {"|u1", uint8},
      {"<u2", uint16},
      {"<u4", uint32},
      {"<u8", uint64},
      {"|i1", int8},
      {"<i2", int16},
      {"<i4", int32},
      {"<i8", int64},
      {"<f2", float16},
      {"<f4", float32},
      {"<f8", float64},
      {"|b1", boolean},
  });
  for (const auto& [name, type] : types) {
    if (name == code) return type;
  }
  return std::nullopt;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_NUMPY_TYPE_HPP
