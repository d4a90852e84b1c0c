// XXH3-128 with the vectors that the CPU has. xxHash's header picks its instructions when it is
// compiled, which with no -march means SSE2, and a checked read spends most of its time there.
#ifndef MILLRACE_CORE_DETAIL_WIDE_HASH_HPP
#define MILLRACE_CORE_DETAIL_WIDE_HASH_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/simd.hpp"
#include "millrace/core/detail/xxh3.hpp"
#include "millrace/core/hash.hpp"

namespace millrace::inline v1::detail::xxh3 {

inline constexpr std::size_t stripe_bytes = 64;
inline constexpr std::size_t stripes_per_block = 16;
inline constexpr std::size_t secret_bytes = 192;
inline constexpr std::size_t longest_short_input = 240;
inline constexpr std::size_t prefetch_distance = 1024;  // Hides the wait for RAM.

inline constexpr std::array<std::uint64_t, 3> prime32{0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D};
inline constexpr std::array<std::uint64_t, 5> prime64{0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F,
                                                      0x165667B19E3779F9, 0x85EBCA77C2B2AE63,
                                                      0x27D4EB2F165667C5};

using accumulators = std::array<std::uint64_t, 8>;

inline const std::byte* default_secret() noexcept {
  alignas(stripe_bytes) static const auto secret = [] {
    std::array<std::byte, secret_bytes> bytes{};
    write_default_secret(bytes.data());
    return bytes;
  }();
  return secret.data();
}

inline std::uint64_t merge(const accumulators& sums, const std::byte* key,
                           std::uint64_t total) noexcept {
  __extension__ using wide = unsigned __int128;
  const auto keyed = [&](std::size_t i) {
    return sums[i] ^ load_unaligned<std::uint64_t>(key + 8 * i);
  };
  for (std::size_t i = 0; i < sums.size(); i += 2) {
    const wide product = wide{keyed(i)} * keyed(i + 1);
    total += static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
  }
  total = (total ^ (total >> 37U)) * 0x165667919E3779F9;
  return total ^ (total >> 32U);
}

}  // namespace millrace::inline v1::detail::xxh3

#define MILLRACE_KERNELS "millrace/core/detail/wide_hash_kernels.inl"
#include "millrace/core/detail/simd/each_target.inl"

namespace millrace::inline v1::detail {

/// Equal to `hash(bytes)`.
inline digest wide_hash(std::span<const std::byte> bytes) noexcept {
  using namespace xxh3;
  const isa set = active_isa();
  if (bytes.size() <= longest_short_input || (set != isa::avx2 && set != isa::avx512))
    return hash(bytes);

  accumulators sums{prime32[2], prime64[0], prime64[1], prime64[2],
                    prime64[3], prime32[1], prime64[4], prime32[0]};
  const std::byte* const secret = default_secret();
  dispatch(set, [&](auto target) { xxh3_accumulate(target, bytes, secret, sums.data()); });
  constexpr std::size_t key_inset = 11;
  return {
      merge(sums, secret + secret_bytes - stripe_bytes - key_inset, ~(bytes.size() * prime64[1])),
      merge(sums, secret + key_inset, bytes.size() * prime64[0])};
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CORE_DETAIL_WIDE_HASH_HPP
