// The bits of a JPEG scan, without the bytes that only keep them from looking like markers.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_BIT_READER_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_BIT_READER_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail::jpeg {

/// Gives zeros past a marker or the end of the bytes, and `overran` tells if any were taken.
class bit_reader {
 public:
  /// How many bits may be taken after each `refill`.
  static constexpr unsigned reserve = 56;

  explicit bit_reader(std::span<const std::byte> bytes) noexcept
      : next_{bytes.data()}, end_{bytes.data() + bytes.size()} {}

  [[gnu::always_inline]] void refill() noexcept {
    if (end_ - next_ >= 8) [[likely]] {
      if (const auto word = load_unaligned<std::uint64_t>(next_); !has_ff(word)) [[likely]] {
        // A byte that fits only in part is not counted, and lands on itself the next time.
        bits_ |= __builtin_bswap64(word) >> count_;
        next_ += (63 - count_) >> 3;
        count_ |= int{reserve};
        return;
      }
    }
    *this = refilled_by_bytes(*this);
  }

  /// The next 1 to 32 bits.
  [[nodiscard]] std::size_t peek(unsigned count) const noexcept { return bits_ >> (64 - count); }

  void drop(unsigned count) noexcept {
    bits_ <<= count;
    count_ -= static_cast<int>(count);
  }

  [[nodiscard]] bool overran() const noexcept { return count_ < 0; }

  /// Whether whole bytes are left before the next marker, other than padding of zeros or of ones.
  [[nodiscard]] bool has_leftover() const noexcept {
    bit_reader rest = *this;
    rest.drop(static_cast<unsigned>(count_ % 8));
    for (rest.refill(); rest.count_ >= 8; rest.drop(8), rest.refill()) {
      if (rest.peek(8) != 0 && rest.peek(8) != 0xFF) return true;
    }
    return false;
  }

  /// Drops everything up to the end of the next marker, and returns that marker's code.
  std::optional<unsigned> pass_marker() noexcept {
    while (next_byte()) continue;
    bits_ = 0;
    count_ = 0;
    next_ = after_fill();
    if (next_ == end_) return std::nullopt;
    return std::to_integer<unsigned>(*next_++);
  }

 private:
  static constexpr std::byte ff{0xFF};

  static constexpr bool has_ff(std::uint64_t word) noexcept {
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    return ((~word - each_byte) & word & each_byte << 7U) != 0;
  }

  /// By value, so that a caller's reader can stay in registers.
  [[gnu::noinline]] static bit_reader refilled_by_bytes(bit_reader reader) noexcept {
    for (; reader.count_ < int{reserve}; reader.count_ += 8) {
      const std::optional<std::byte> byte = reader.next_byte();
      if (!byte) break;
      reader.bits_ |= std::to_integer<std::uint64_t>(*byte) << (56 - reader.count_);
    }
    return reader;
  }

  /// In a scan, 0xFF is written with a zero after it. With any other byte, it is a marker.
  std::optional<std::byte> next_byte() noexcept {
    const std::byte* last = after_fill();
    if (last == end_) return std::nullopt;
    if (last == next_) return *next_++;
    if (*last != std::byte{0}) return std::nullopt;
    next_ = last + 1;
    return ff;
  }

  [[nodiscard]] const std::byte* after_fill() const noexcept {
    const std::byte* at = next_;
    while (at != end_ && *at == ff) ++at;
    return at;
  }

  const std::byte* next_;
  const std::byte* end_;
  std::uint64_t bits_ = 0;  ///< The next is the highest.
  int count_ = 0;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_BIT_READER_HPP
