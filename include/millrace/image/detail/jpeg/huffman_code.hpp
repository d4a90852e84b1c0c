// One Huffman code of a JPEG, read a symbol at a time (ITU-T T.81, annex C).
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_HUFFMAN_CODE_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_HUFFMAN_CODE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "millrace/image/detail/jpeg/bit_reader.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"

namespace millrace::inline v1::detail::jpeg {

/// A code as a file defines it: the number of words of each length from 1 to 16, then their
/// symbols.
using huffman_table = std::span<const std::byte>;

struct huffman_word {
  unsigned bits = 0;
  unsigned length = 0;
  unsigned symbol = 0;
};

class huffman_code {
 public:
  static constexpr unsigned longest = 16;

  /// `table` has at most 256 symbols.
  explicit huffman_code(huffman_table table) : table_size_{table.size()} {
    std::memcpy(table_.data(), table.data(), table.size());
    for (unsigned length = 1; length <= longest; ++length) {
      const auto [first, index] = starts_[length - 1];
      const unsigned count = table_[length - 1];
      starts_[length] = {first + (count << (longest - length)), index + count};
      if (starts_[length].word > 1U << longest) damaged("a Huffman table has too many codes");
    }
    for_each_word(window, [&](const huffman_word& word) {
      const unsigned spare = window - word.length;
      std::fill_n(
          &short_words_[word.bits << spare], 1U << spare,
          entry{static_cast<std::uint8_t>(word.length), static_cast<std::uint8_t>(word.symbol)});
    });
  }

  [[nodiscard]] bool was_made_from(huffman_table table) const noexcept {
    return table.size() == table_size_ &&
           std::memcmp(table.data(), table_.data(), table_size_) == 0;
  }

  /// Visits the words of up to `max_length` bits, the shortest first.
  template <class Visit>
  void for_each_word(unsigned max_length, const Visit& visit) const {
    for (unsigned length = 1; length <= max_length; ++length) {
      const auto [first, index] = starts_[length - 1];
      for (unsigned i = 0; i < table_[length - 1]; ++i) {
        visit(huffman_word{(first >> (longest - length)) + i, length, table_[longest + index + i]});
      }
    }
  }

  /// Returns a symbol, for up to 16 bits.
  [[gnu::always_inline]] unsigned take(bit_reader& reader) const {
    entry found = short_words_[reader.peek(window)];
    if (found.length == 0) [[unlikely]] {
      found = long_word(reader.peek(longest));
    }
    reader.drop(found.length);
    return found.symbol;
  }

 private:
  /// The bits that index the lookup table. Each one more finds a few more words at once, and
  /// doubles the time to set up for a file that has codes of its own.
  static constexpr unsigned window = 10;

  struct entry {
    std::uint8_t length = 0;
    std::uint8_t symbol = 0;
  };

  /// Where the words of a length start: the first, padded to `longest`, and its symbol's index.
  struct start {
    unsigned word = 0;
    unsigned index = 0;
  };

  [[nodiscard, gnu::noinline]] entry long_word(std::size_t bits) const {
    if (bits >= starts_[longest].word) refuse_bad_code();
    unsigned length = window + 1;
    // Counted, since a loop that stopped at the right length would be mispredicted.
#pragma GCC unroll 8
    for (unsigned shorter = window + 1; shorter < longest; ++shorter)
      length += bits >= starts_[shorter].word ? 1U : 0U;
    const auto [first, index] = starts_[length - 1];
    return {static_cast<std::uint8_t>(length),
            table_[longest + index + ((bits - first) >> (longest - length))]};
  }

  std::array<entry, 1U << window> short_words_{};
  std::array<start, longest + 1> starts_{};
  std::array<std::uint8_t, longest + 256> table_{};
  std::size_t table_size_;
};

/// Keeps codes from one file to the next, since most files use the standard's own.
template <class Code>
class code_pool {
 public:
  /// Lets the codes that were handed out be replaced.
  void release() noexcept { in_use_ = 0; }

  const Code* code_for(huffman_table table) {
    std::size_t found = 0;
    while (found < codes_.size() && !codes_[found]->was_made_from(table)) ++found;
    if (found < in_use_) return codes_[found].get();
    if (found < codes_.size()) {
      std::swap(codes_[found], codes_[in_use_]);
    } else if (in_use_ < codes_.size()) {
      *codes_[in_use_] = Code{table};
    } else {
      codes_.push_back(std::make_unique<Code>(table));
    }
    return codes_[in_use_++].get();
  }

 private:
  std::vector<std::unique_ptr<Code>> codes_;
  std::size_t in_use_ = 0;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_HUFFMAN_CODE_HPP
