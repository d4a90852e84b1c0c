// IEEE 754's binary16, which files store and nothing computes in.
#ifndef MILLRACE_CORE_DETAIL_FLOAT16_HPP
#define MILLRACE_CORE_DETAIL_FLOAT16_HPP

#include <bit>
#include <cstdint>

namespace millrace::inline v1::detail {

inline float from_half(std::uint32_t bits) noexcept {
  const std::uint32_t size = (bits & 0x7FFFU) << 13U;
  // The product moves the exponent's bias, and also makes a subnormal number normal.
  const float value = (bits & 0x7C00U) == 0x7C00U ? std::bit_cast<float>(size | 0x7F800000U)
                                                  : std::bit_cast<float>(size) * 0x1p112F;
  return (bits & 0x8000U) != 0 ? -value : value;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_FLOAT16_HPP
