// XXH3-128 digests of content. They catch accidents, not forgery.
#ifndef MILLRACE_CORE_HASH_HPP
#define MILLRACE_CORE_HASH_HPP

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "millrace/core/detail/text.hpp"

namespace millrace::inline v1 {

/// An XXH3-128 hash.
struct digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// The 32 digits that `xxh128sum` prints.
  [[nodiscard]] std::string hex() const;

  friend auto operator<=>(const digest&, const digest&) = default;
};

/// The digest of `bytes`. Each `seed` selects an unrelated hash function.
digest hash(std::span<const std::byte> bytes, std::uint64_t seed = 0) noexcept;

inline digest hash(std::string_view text, std::uint64_t seed = 0) noexcept {
  return hash(std::as_bytes(std::span{text}), seed);
}

/// Computes `hash` of bytes that arrive in pieces.
class hasher {
 public:
  hasher() noexcept;

  hasher& update(std::span<const std::byte> bytes) noexcept;

  /// The digest of everything so far. More may follow.
  [[nodiscard]] digest result() const noexcept;

 private:
  alignas(64) std::array<std::byte, 576> state_{};  // Room for xxHash's.
};

namespace detail {

/// The bytes of a number, or of a struct with no padding.
template <class T>
  requires std::is_arithmetic_v<T> || std::has_unique_object_representations_v<T>
std::span<const std::byte> bytes_of_value(const T& value) noexcept {
  return {reinterpret_cast<const std::byte*>(&value), sizeof value};
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_CORE_HASH_HPP
