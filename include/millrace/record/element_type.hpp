// The types of an array's elements.
#ifndef MILLRACE_RECORD_ELEMENT_TYPE_HPP
#define MILLRACE_RECORD_ELEMENT_TYPE_HPP

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace millrace::inline v1 {

/// The numbers are those of the file format.
enum class element_type : std::uint8_t {
  uint8 = 1,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  float16,
  float32,
  float64,
  bfloat16,
  boolean,  ///< One byte. Any value but 0 is true.
};

namespace detail {

struct element_facts {
  std::string_view name;
  std::size_t size;
  char numpy_kind = 0;  ///< 0 if NumPy lacks the type.
};

inline constexpr auto element_table = std::to_array<element_facts>({
    {"unknown", 0},
    {"uint8", 1, 'u'},
    {"uint16", 2, 'u'},
    {"uint32", 4, 'u'},
    {"uint64", 8, 'u'},
    {"int8", 1, 'i'},
    {"int16", 2, 'i'},
    {"int32", 4, 'i'},
    {"int64", 8, 'i'},
    {"float16", 2, 'f'},
    {"float32", 4, 'f'},
    {"float64", 8, 'f'},
    {"bfloat16", 2},
    {"bool", 1, 'b'},
});

constexpr const element_facts& facts_of(element_type type) noexcept {
  const auto number = static_cast<std::size_t>(type);
  return element_table[number < element_table.size() ? number : 0];
}

template <class T>
constexpr element_type deduce_element_type() noexcept {
  if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? element_type::float32 : element_type::float64;
  } else {
    const element_type narrowest = std::is_signed_v<T> ? element_type::int8 : element_type::uint8;
    return static_cast<element_type>(static_cast<int>(narrowest) + std::countr_zero(sizeof(T)));
  }
}

}  // namespace detail

/// NumPy's name for the type.
constexpr std::string_view to_string(element_type type) noexcept {
  return detail::facts_of(type).name;
}

/// The bytes of one element.
constexpr std::size_t size_of(element_type type) noexcept { return detail::facts_of(type).size; }

/// A C++ type that has an `element_type`. Booleans and 16-bit floats are handled as bytes.
template <class T>
concept array_element =
    std::is_arithmetic_v<T> && sizeof(T) <= 8 && !std::same_as<std::remove_cv_t<T>, bool> &&
    !std::same_as<std::remove_cv_t<T>, char>;

template <array_element T>
inline constexpr element_type element_type_of = detail::deduce_element_type<T>();

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_ELEMENT_TYPE_HPP
