// Turns numbers of any type and spacing into a raster's values.
#ifndef MILLRACE_IMAGE_DETAIL_RASTER_ELEMENTS_HPP
#define MILLRACE_IMAGE_DETAIL_RASTER_ELEMENTS_HPP

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/float16.hpp"
#include "millrace/core/error.hpp"
#include "millrace/record/element_type.hpp"

namespace millrace::inline v1::detail {

/// The type in which a raster holds numbers of `given`.
constexpr element_type raster_element(element_type given) noexcept {
  if (given == element_type::uint8 || given == element_type::boolean) return element_type::uint8;
  return given == element_type::uint16 ? given : element_type::float32;
}

/// Calls `use` with a zero of the C++ type of a raster's `element`.
template <class Use>
void with_raster_type(element_type element, const Use& use) {
  if (element == element_type::uint8) return use(std::uint8_t{});
  if (element == element_type::uint16) return use(std::uint16_t{});
  use(float{});
}

template <class Integer>
float exact_float(Integer value) {
  if constexpr (sizeof value >= sizeof(float)) {
    if (std::abs(static_cast<double>(value)) > 0x1p24)
      fail(errc::unsupported, "it holds the integer ", value, ", which float32 may round");
  }
  return static_cast<float>(value);
}

/// Writes `count` numbers, which lie `step` bytes apart, as `raster_element(element)` with no gaps.
inline void take_values(element_type element, const std::byte* from, std::ptrdiff_t step,
                        std::size_t count, std::byte* out) {
  const auto take = [&]<class Stored>(Stored /*type*/, const auto& convert) {
#pragma GCC unroll 4
    for (std::size_t at = 0; at < count; ++at) {
      const auto value =
          convert(load_unaligned<Stored>(from + static_cast<std::ptrdiff_t>(at) * step));
      store_unaligned(out + at * sizeof value, value);
    }
  };
  const auto same = [](auto value) { return value; };
  const auto exact = [](auto value) { return exact_float(value); };
  if (element == raster_element(element) && step == static_cast<std::ptrdiff_t>(size_of(element)))
    return void(std::memcpy(out, from, count * size_of(element)));
  switch (element) {
    using enum element_type;
    case boolean:
    case uint8: return take(std::uint8_t{}, same);
    case uint16: return take(std::uint16_t{}, same);
    case float32: return take(float{}, same);
    case uint32: return take(std::uint32_t{}, exact);
    case uint64: return take(std::uint64_t{}, exact);
    case int8: return take(std::int8_t{}, exact);
    case int16: return take(std::int16_t{}, exact);
    case int32: return take(std::int32_t{}, exact);
    case int64: return take(std::int64_t{}, exact);
    case float16: return take(std::uint16_t{}, from_half);
    case float64: return take(double{}, [](double value) { return static_cast<float>(value); });
    case bfloat16:
      return take(std::uint16_t{},
                  [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16U); });
  }
}

/// The value at position `at` of an array of `element`.
inline float real_at(const std::byte* values, element_type element, std::size_t at) {
  float value = 0;
  with_raster_type(raster_element(element), [&](auto held) {
    take_values(element, values + at * size_of(element), 0, 1, reinterpret_cast<std::byte*>(&held));
    value = held;
  });
  return value;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_IMAGE_DETAIL_RASTER_ELEMENTS_HPP
