// One Huffman code of a sequential JPEG, read a coefficient at a time (ITU-T T.81, C and F.2.2).
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_HUFFMAN_CODE_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_HUFFMAN_CODE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/image/detail/jpeg/bit_reader.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"

namespace millrace::inline v1::detail::jpeg {

/// A code as a file defines it.
struct huffman_table {
  std::array<std::uint8_t, 16> counts{};  ///< Of the words of each length, from 1.
  std::array<std::uint8_t, 256> symbols{};

  friend bool operator==(const huffman_table&, const huffman_table&) = default;
};

/// What a word of the code and the digits after it say.
struct coefficient {
  unsigned word_bits = 0;
  unsigned bits = 0;  ///< With the digits.
  unsigned step = 0;  ///< From the coefficient before. The end of a block is a 0 far past it.
  int value = 0;
};

class huffman_code {
 public:
  /// The bits that index a lookup table. Each one more finds a few more words at once, and doubles
  /// the time to set up for a file that has codes of its own.
  static constexpr unsigned window = 10;

  explicit huffman_code(const huffman_table& table) : table_{table} {
    for (unsigned length = 1; length <= longest; ++length) {
      const auto [first, index] = starts_[length - 1];
      const std::size_t count = table.counts[length - 1];
      starts_[length] = {first + (count << (longest - length)), index + count};
      if (starts_[length].word > 1U << longest || index + count > table.symbols.size()) {
        damaged("a Huffman table has too many codes");
      }
      if (length > window) continue;
      const std::size_t repeats = std::size_t{1} << (window - length);
      for (std::size_t i = 0; i < count; ++i) {
        std::fill_n(&short_words_[(first >> (longest - window)) + i * repeats], repeats,
                    word{static_cast<std::uint8_t>(length), table.symbols[index + i]});
      }
    }
  }

  [[nodiscard]] const huffman_table& table() const noexcept { return table_; }

  /// Takes up to 31 bits.
  [[gnu::always_inline]] coefficient take(bit_reader& reader) const {
    const auto bits = static_cast<std::uint32_t>(reader.peek(32));
    word found = short_words_[bits >> (32 - window)];
    if (found.length == 0) [[unlikely]] {
      found = long_word(bits >> (32 - longest));
    }
    const coefficient next = meaning(found, bits);
    reader.drop(next.bits);
    return next;
  }

  /// The coefficient at the top of `bits`. Its `word_bits` are 0 unless they fit the window.
  [[nodiscard]] coefficient short_at(std::uint32_t bits) const noexcept {
    return meaning(short_words_[bits >> (32 - window)], bits);
  }

 private:
  static constexpr unsigned longest = 16;

  struct word {
    std::uint8_t length = 0;
    std::uint8_t symbol = 0;
  };

  /// Where the words of a length start: the first, padded to `longest`, and its symbol's index.
  struct start {
    std::size_t word = 0;
    std::size_t index = 0;
  };

  static coefficient meaning(word found, std::uint32_t bits) noexcept {
    const unsigned zeros = found.symbol >> 4U;
    const unsigned size = found.symbol & 15U;
    const std::uint32_t rest = bits << found.length;
    const auto digits = static_cast<int>(std::uint64_t{rest} << size >> 32U);
    const int if_negative = static_cast<int>(~rest) >> 31;  // A mask: a branch would be a toss-up.
    return {found.length, found.length + size, size == 0 && zeros != 15 ? 64 : zeros + 1,
            digits + (if_negative & (1 - (1 << size)))};
  }

  [[nodiscard]] word long_word(std::size_t bits) const {
    for (unsigned length = window + 1; length <= longest; ++length) {
      if (bits >= starts_[length].word) continue;
      const auto [first, index] = starts_[length - 1];
      return {static_cast<std::uint8_t>(length),
              table_.symbols[index + ((bits - first) >> (longest - length))]};
    }
    damaged("it has a bad Huffman code");
  }

  huffman_table table_;
  std::array<start, longest + 1> starts_{};
  std::array<word, 1U << window> short_words_{};
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_HUFFMAN_CODE_HPP
