// Deflate's bits, the lowest first, and its Huffman codes (RFC 1951, 3.1 and 3.2.2).
#ifndef MILLRACE_FORMATS_DETAIL_GZIP_PREFIX_CODE_HPP
#define MILLRACE_FORMATS_DETAIL_GZIP_PREFIX_CODE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail::gzip {

/// Gives zeros past the end, and `overran` tells if any were taken.
class low_bit_reader {
 public:
  explicit low_bit_reader(std::span<const std::byte> bytes) noexcept : bytes_{bytes} {}

  /// Afterwards 56 bits may be taken.
  [[gnu::always_inline]] void refill() noexcept {
    std::uint64_t word = 0;
    if (next_ + sizeof word <= bytes_.size()) [[likely]] {
      word = load_unaligned<std::uint64_t>(&bytes_[next_]);
    } else {
      for (std::size_t at = bytes_.size(); at > next_; --at)
        word = word << 8U | std::to_integer<std::uint64_t>(bytes_[at - 1]);
    }
    bits_ |= word << count_;
    next_ += (63 - count_) >> 3U;
    count_ |= 56U;
  }

  [[nodiscard]] unsigned peek(unsigned count) const noexcept {
    return static_cast<unsigned>(bits_) & ((1U << count) - 1);
  }

  unsigned take(unsigned count) noexcept {
    const unsigned taken = peek(count);
    bits_ >>= count;
    count_ -= count;
    return taken;
  }

  /// Drops the rest of a byte, and takes `count` whole ones, or all that are left.
  std::span<const std::byte> take_bytes(std::size_t count) noexcept {
    const std::span rest = bytes_.subspan(std::min(used(), bytes_.size()));
    next_ = used() + count;
    bits_ = count_ = 0;
    return rest.first(std::min(count, rest.size()));
  }

  /// The bytes of which any bit has been taken.
  [[nodiscard]] std::size_t used() const noexcept { return next_ - count_ / 8; }
  [[nodiscard]] bool overran() const noexcept { return used() > bytes_.size(); }

 private:
  std::span<const std::byte> bytes_;
  std::size_t next_ = 0;
  std::uint64_t bits_ = 0;
  unsigned count_ = 0;
};

class prefix_code {
 public:
  static constexpr std::size_t max_symbols = 288;
  /// What bits that are no word give.
  static constexpr unsigned no_symbol = max_symbols;

  /// `lengths` has that of each symbol's word, from 0 for none to 15. False if they cannot all be.
  bool assign(std::span<const std::uint8_t> lengths) noexcept {
    counts_ = {};
    for (const std::uint8_t length : lengths) ++counts_[length];
    std::array<unsigned, longest + 2> words{};  // The next of each length, and its place in order.
    std::array<unsigned, longest + 2> places{};
    for (unsigned length = 1; length <= longest; ++length) {
      if (words[length] + counts_[length] > 1U << length) return false;
      words[length + 1] = 2 * (words[length] + counts_[length]);
      places[length + 1] = places[length] + counts_[length];
    }
    short_words_ = {};
    for (unsigned symbol = 0; symbol < lengths.size(); ++symbol) {
      const unsigned length = lengths[symbol];
      if (length == 0) continue;
      in_order_[places[length]++] = static_cast<std::uint16_t>(symbol);
      if (length > window) continue;
      for (unsigned at = reversed(words[length]++, length); at < short_words_.size();
           at += 1U << length) {
        short_words_[at] = static_cast<std::uint16_t>(symbol << 4U | length);
      }
    }
    return true;
  }

  /// Takes up to 15 bits.
  [[gnu::always_inline]] unsigned take(low_bit_reader& reader) const noexcept {
    unsigned found = short_words_[reader.peek(window)];
    if (found == 0) [[unlikely]] {
      found = long_word(reader.peek(longest));
    }
    reader.take(found & 15U);
    return found >> 4U;
  }

 private:
  static constexpr unsigned longest = 15;
  static constexpr unsigned window = 11;

  static unsigned reversed(unsigned word, unsigned length) noexcept {
    unsigned result = 0;
    for (; length > 0; --length, word >>= 1U) result = result << 1U | (word & 1U);
    return result;
  }

  [[nodiscard]] unsigned long_word(unsigned bits) const noexcept {
    unsigned rank = 0;  // Among the words of this length.
    unsigned shorter = 0;
    for (unsigned length = 1; length <= longest; ++length, bits >>= 1U) {
      rank = rank << 1U | (bits & 1U);
      if (rank < counts_[length]) return unsigned{in_order_[shorter + rank]} << 4U | length;
      rank -= counts_[length];
      shorter += counts_[length];
    }
    return no_symbol << 4U;
  }

  std::array<std::uint16_t, 1U << window> short_words_;  ///< A symbol, and 4 bits of length.
  std::array<std::uint16_t, longest + 1> counts_;
  std::array<std::uint16_t, max_symbols> in_order_;
};

}  // namespace millrace::inline v1::detail::gzip

#endif  // MILLRACE_FORMATS_DETAIL_GZIP_PREFIX_CODE_HPP
