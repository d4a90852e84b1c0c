// XXH3-128 digests of content. They catch accidents, not forgery.
#ifndef MILLRACE_CORE_HASH_HPP
#define MILLRACE_CORE_HASH_HPP

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "millrace/core/xxh3.hpp"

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
  const auto [high, low] = detail::xxh3::of(bytes, seed);
  return {high, low};
}

inline digest hash(std::string_view text, std::uint64_t seed = 0) noexcept {
  return hash(std::as_bytes(std::span{text}), seed);
}

/// Computes `hash` of bytes that arrive in pieces.
class hasher {
 public:
  hasher& update(std::span<const std::byte> bytes) noexcept {
    state_.update(bytes);
    return *this;
  }

  /// The digest of everything so far. More may follow.
  [[nodiscard]] digest result() const noexcept {
    const auto [high, low] = state_.result();
    return {high, low};
  }

 private:
  detail::xxh3::state state_;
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
