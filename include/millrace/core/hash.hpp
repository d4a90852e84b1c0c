// XXH3-128 digests of content. They catch accidents, not forgery.
#ifndef MILLRACE_CORE_HASH_HPP
#define MILLRACE_CORE_HASH_HPP

#if !__has_include(<xxhash.h>)
#error "Millrace needs the header of xxHash (Debian: libxxhash-dev)"
#endif

#pragma push_macro("XXH_INLINE_ALL")
#undef XXH_INLINE_ALL
#define XXH_INLINE_ALL
#include <xxhash.h>
#pragma pop_macro("XXH_INLINE_ALL")

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace millrace::inline v1 {

/// An XXH3-128 hash.
struct digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// The 32 digits that `xxh128sum` prints.
  [[nodiscard]] std::string hex() const {
    std::string text;
    for (const std::uint64_t half : {high, low}) {
      for (int shift = 60; shift >= 0; shift -= 4)
        text += "0123456789abcdef"[(half >> shift) & 15U];
    }
    return text;
  }

  friend auto operator<=>(const digest&, const digest&) = default;
};

/// The digest of `bytes`. Each `seed` selects an unrelated hash function.
inline digest hash(std::span<const std::byte> bytes, std::uint64_t seed = 0) noexcept {
  const XXH128_hash_t value = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
  return {value.high64, value.low64};
}

inline digest hash(std::string_view text, std::uint64_t seed = 0) noexcept {
  return hash(std::as_bytes(std::span{text}), seed);
}

/// Computes `hash` of bytes that arrive in pieces.
class hasher {
 public:
  hasher() noexcept { XXH3_128bits_reset(&state_); }

  hasher& update(std::span<const std::byte> bytes) noexcept {
    if (!bytes.empty()) XXH3_128bits_update(&state_, bytes.data(), bytes.size());
    return *this;
  }

  /// The digest of everything so far. More may follow.
  [[nodiscard]] digest result() const noexcept {
    const XXH128_hash_t value = XXH3_128bits_digest(&state_);
    return {value.high64, value.low64};
  }

 private:
  XXH3_state_t state_{};
};

namespace detail {

inline std::span<const std::byte> bytes_of_text(std::string_view text) noexcept {
  return std::as_bytes(std::span{text});
}

/// The bytes of a number, or of a struct with no padding.
template <class T>
  requires std::is_arithmetic_v<T> || std::has_unique_object_representations_v<T>
std::span<const std::byte> bytes_of_value(const T& value) noexcept {
  return std::as_bytes(std::span{&value, 1});
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_HASH_HPP
