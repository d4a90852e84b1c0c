// Reads bits, the highest first, from memory that its caller keeps it within.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_BIT_READER_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_BIT_READER_HPP

#include <cstddef>
#include <cstdint>

#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail::jpeg {

/// Small enough to live in registers. It looks at up to `lookahead` bytes past the last bit taken.
class bit_reader {
 public:
  /// How many bits may be taken after each `refill`.
  static constexpr unsigned reserve = 56;
  static constexpr std::size_t lookahead = 16;

  bit_reader() = default;
  explicit bit_reader(const std::byte* start) noexcept : next_{start} {}

  [[gnu::always_inline]] void refill() noexcept {
    // A byte that fits only in part is not counted, and lands on itself the next time.
    bits_ |= __builtin_bswap64(load_unaligned<std::uint64_t>(next_)) >> count_;
    next_ += (count_ ^ 63U) >> 3U;
    count_ |= reserve;
  }

  /// The next 1 to 56 bits.
  [[nodiscard, gnu::always_inline]] std::uint64_t peek(unsigned count) const noexcept {
    return bits_ >> (-count & 63U);
  }

  [[gnu::always_inline]] void drop(unsigned count) noexcept {
    bits_ <<= count;
    count_ -= count;
  }

  /// The next 0 to 56 bits.
  [[gnu::always_inline]] std::uint64_t take(unsigned count) noexcept {
    const std::uint64_t taken = bits_ >> 1U >> (count ^ 63U);
    drop(count);
    return taken;
  }

  /// A number of `size` bits, which is negative if the first is 0 (ITU-T T.81, F.2.2.1).
  [[gnu::always_inline]] int take_signed(unsigned size) noexcept {
    // A mask, since a branch on the sign would be mispredicted half of the time.
    const auto if_negative = static_cast<int>(static_cast<std::int64_t>(~bits_) >> 63);
    return static_cast<int>(take(size)) + (if_negative & (1 - (1 << size)));
  }

  /// The first byte that no refill has counted.
  [[nodiscard]] const std::byte* next() const noexcept { return next_; }

  [[nodiscard]] std::size_t bits_taken_since(const std::byte* start) const noexcept {
    return 8 * static_cast<std::size_t>(next_ - start) - count_;
  }

 private:
  const std::byte* next_ = nullptr;
  std::uint64_t bits_ = 0;  ///< The next is the highest.
  unsigned count_ = 0;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_BIT_READER_HPP
