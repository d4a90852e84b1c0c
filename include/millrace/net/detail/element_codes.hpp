// ONNX's TensorProto.DataType codes, and the `element_kind` that each maps to.
#ifndef MILLRACE_NET_DETAIL_ELEMENT_CODES_HPP
#define MILLRACE_NET_DETAIL_ELEMENT_CODES_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "millrace/net/port.hpp"

namespace millrace::inline v1::detail {

inline constexpr std::int64_t float32_type = 1;
inline constexpr std::int64_t uint8_type = 2;
inline constexpr std::int64_t int8_type = 3;
inline constexpr std::int64_t int32_type = 6;
inline constexpr std::int64_t int64_type = 7;
inline constexpr std::int64_t boolean_type = 9;

/// The type that holds every value of `kind`.
constexpr std::int64_t type_of(element_kind kind) noexcept {
  constexpr std::array types{float32_type, int64_type, boolean_type, uint8_type, int8_type};
  return types[static_cast<std::size_t>(kind)];
}

struct element_code {
  std::string_view name;
  std::size_t bytes = 0;  ///< 0 if a tensor of this type cannot be read.
  element_kind kind = element_kind::real;
  bool is_computed = false;  ///< Allowed for computed tensors, as well as constants.

  /// Whether the type is narrower than the float32 or int64 that it is computed in.
  [[nodiscard]] bool is_narrow() const noexcept {
    return is_computed && bytes == (kind == element_kind::integer ? 4 : 2);
  }
};

inline element_code element_code_of(std::int64_t number) noexcept {
  using enum element_kind;
  constexpr std::array<element_code, 24> codes{{{"no tensor type"},
                                                {"float32", 4, real, true},
                                                {"uint8", 1, uint8, true},
                                                {"int8", 1, int8, true},
                                                {"uint16"},
                                                {"int16"},
                                                {"int32", 4, integer, true},
                                                {"int64", 8, integer, true},
                                                {"string"},
                                                {"bool", 1, boolean, true},
                                                {"float16", 2, real, true},
                                                {"float64", 8, real, true},
                                                {"uint32"},
                                                {"uint64"},
                                                {"complex64"},
                                                {"complex128"},
                                                {"bfloat16", 2, real, true},
                                                {"float8e4m3fn"},
                                                {"float8e4m3fnuz"},
                                                {"float8e5m2"},
                                                {"float8e5m2fnuz"},
                                                {"uint4"},
                                                {"int4"},
                                                {"float4e2m1"}}};
  const auto index = static_cast<std::size_t>(number);
  return index < codes.size() ? codes[index] : element_code{"of a newer kind"};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_NET_DETAIL_ELEMENT_CODES_HPP
