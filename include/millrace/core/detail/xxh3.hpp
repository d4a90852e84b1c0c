// The functions of xxHash that Millrace calls, compiled in so that nothing is linked. Its usual way
// to do that, XXH_INLINE_ALL, renames its types for the rest of the translation unit, and a host's
// functions that take them would then no longer link with the host's other files.
#ifndef MILLRACE_CORE_DETAIL_XXH3_HPP
#define MILLRACE_CORE_DETAIL_XXH3_HPP

#if !__has_include(<xxhash.h>)
#error "Millrace needs the header of xxHash (Debian: libxxhash-dev)"
#include <xxHash is missing>  // Fatal, unlike #error, so that no other errors follow.
#endif

// With -mavx512f, g++ 12 finds fault with its own intrinsics wherever xxHash's loops are inlined.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

// xxHash forces calls through function pointers in line, which g++ refuses at -Og. No macro tells
// that level from the others.
#if !defined(__clang__) && defined(__OPTIMIZE__) && !defined(__NO_INLINE__) && \
    !defined(__OPTIMIZE_SIZE__)
#define MILLRACE_RESTORE_OPTIONS
#pragma GCC push_options
#pragma GCC optimize("O2")
#endif

#if defined(XXH_INLINE_ALL) || defined(XXH_PRIVATE_API) || defined(XXH_IMPLEMENTATION)
// The host compiles the functions in itself.
#include <xxhash.h>
#else
#ifdef XXH_VERSION_NUMBER
// The host has declared them for linking, so ours need other names, until the end of this file.
#define MILLRACE_RESTORE_XXH_NAMES
#pragma push_macro("XXH_NAMESPACE")
#pragma push_macro("XXH_PUBLIC_API")
#pragma push_macro("XXHASH_H_STATIC_13879238742")
#else
// We are first. This skips the renaming, and the host gets the same functions under their names.
#define XXH_INLINE_ALL_31684351384
#define XXH_PUBLIC_API static inline __attribute__((unused))
#endif
#pragma push_macro("XXH_STATIC_LINKING_ONLY")
#undef XXH_STATIC_LINKING_ONLY
#define XXH_STATIC_LINKING_ONLY
#define XXH_INLINE_ALL
#include <xxhash.h>
#undef XXH_INLINE_ALL
#pragma pop_macro("XXH_STATIC_LINKING_ONLY")
#endif

#ifdef MILLRACE_RESTORE_OPTIONS
#undef MILLRACE_RESTORE_OPTIONS
#pragma GCC pop_options
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/hash.hpp"

namespace millrace::inline v1::detail::xxh3 {

inline digest of(std::span<const std::byte> bytes, std::uint64_t seed) noexcept {
  const XXH128_hash_t value = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {value.high64, value.low64};
}

/// Writes 192 bytes.
inline void write_default_secret(std::byte* secret) noexcept {
  XXH3_generateSecret_fromSeed(secret, 0);
}

/// A state is passed as bytes, since its type's name may differ between translation units.
inline constexpr std::size_t state_bytes = sizeof(XXH3_state_t);

inline void reset(std::byte* state) noexcept {
  XXH3_128bits_reset(reinterpret_cast<XXH3_state_t*>(state));
}

inline void update(std::byte* state, std::span<const std::byte> more) noexcept {
  if (more.empty()) return;
  XXH3_128bits_update(reinterpret_cast<XXH3_state_t*>(state), more.data(), more.size());
}

inline digest result(const std::byte* state) noexcept {
  const XXH128_hash_t value = XXH3_128bits_digest(reinterpret_cast<const XXH3_state_t*>(state));
  return {value.high64, value.low64};
}

}  // namespace millrace::inline v1::detail::xxh3

#pragma GCC diagnostic pop

#ifdef MILLRACE_RESTORE_XXH_NAMES
#undef MILLRACE_RESTORE_XXH_NAMES
#pragma pop_macro("XXHASH_H_STATIC_13879238742")
#pragma pop_macro("XXH_PUBLIC_API")
#pragma pop_macro("XXH_NAMESPACE")
// Every renaming goes through one of these two: that of functions, and that of types.
#ifndef XXH_NAMESPACE
#define XXH_NAMESPACE
#endif
#undef XXH_IPREF
#define XXH_IPREF(name) name
#endif

#endif  // MILLRACE_CORE_DETAIL_XXH3_HPP
