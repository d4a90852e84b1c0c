// Reads or skips the 63 AC coefficients of a sequential scan's block, several with each lookup. A
// lookup must wait for the one before, so their number decides how fast a JPEG decodes.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_BLOCK_CODE_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_BLOCK_CODE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/image/detail/jpeg/bit_reader.hpp"
#include "millrace/image/detail/jpeg/huffman_code.hpp"

namespace millrace::inline v1::detail::jpeg {

/// A block that is being read.
struct open_block {
  bit_reader& reader;
  std::int16_t* values;   ///< In zigzag order, and zero after `place`. Unused when skipping.
  std::size_t place = 0;  ///< Of the last coefficient read.
};

class block_code {
 public:
  explicit block_code(huffman_table table) : code_{table} { add_runs({}, 0); }

  [[nodiscard]] bool was_made_from(huffman_table table) const noexcept {
    return code_.was_made_from(table);
  }

  /// Stores nothing unless `Keep`.
  template <bool Keep>
  [[gnu::always_inline]] void read(open_block block) const {
    for (;;) {
      block.reader.refill();
#pragma GCC unroll 4
      for (unsigned lookup = 0; lookup < lookups_per_refill; ++lookup) {
        if (take_inner_run<Keep>(block)) continue;
        if (take_other<Keep>(block)) return;
        break;
      }
    }
  }

  /// Two blocks from different streams. The CPU works on one while it waits for the other.
  template <bool Keep>
  [[gnu::always_inline]] void read(open_block first, open_block second) const {
    for (;;) {
      first.reader.refill();
      second.reader.refill();
      const int stopped = take_inner_runs<Keep>(first, second);
      if (stopped == 1 && take_other<Keep>(first)) return read<Keep>(second);
      if (stopped == 2 && take_other<Keep>(second)) return read<Keep>(first);
    }
  }

 private:
  /// The bits that index the lookup table. One more would crowd the first cache, and one fewer
  /// leaves a long word in every other block of a detailed photo.
  static constexpr unsigned window = 11;
  static constexpr unsigned lookups_per_refill = 4;
  static constexpr std::size_t last_place = 63;
  /// The end of a block counts as a zero this far on.
  static constexpr unsigned end_step = 64;

  /// Up to three coefficients. The last one's digits may reach beyond the window.
  struct run {
    std::array<std::int16_t, 2> lead{};  ///< The next two places, but for the last coefficient.
    std::int16_t offset = 0;  ///< Turns all of the run's bits, as a number, into its last value.
    std::uint8_t bits = 0;    ///< 0 if the window tells nothing.
    std::uint8_t step = end_step;
  };

  static constexpr unsigned step_of(unsigned symbol) noexcept {
    return (symbol & 15U) == 0 && symbol != 0xF0 ? end_step : (symbol >> 4U) + 1;
  }

  /// Enters each run that goes on from `before`, whose bits are `prefix`.
  void add_runs(const run& before, unsigned prefix) {  // NOLINT(misc-no-recursion): 3 deep.
    code_.for_each_word(window - before.bits, [&](const huffman_word& word) {
      const unsigned size = word.symbol & 15U;
      const unsigned known = before.bits + word.length + std::min(size, 1U);  // With the sign.
      const unsigned bits = before.bits + word.length + size;
      if (known > window || bits > bit_reader::reserve / lookups_per_refill) return;
      const unsigned head = prefix << word.length | word.bits;
      run next{
          before.lead, 0, static_cast<std::uint8_t>(bits),
          static_cast<std::uint8_t>((before.bits == 0 ? 0 : before.step) + step_of(word.symbol))};
      const unsigned signs = size == 0 ? 1 : 2;
      for (unsigned sign = 0; sign < signs; ++sign) {
        next.offset =
            static_cast<std::int16_t>((sign == 0 ? 1 - (1U << size) : 0) - (head << size));
        std::fill_n(&runs_[(head * signs + sign) << (window - known)], 1U << (window - known),
                    next);
        if (bits >= window || next.step > next.lead.size()) continue;
        const unsigned values = (1U << size) / 2;
        for (unsigned whole = (2 * head + sign) * values, n = 0; n < values; ++n) {
          run longer = next;
          longer.lead[next.step - 1] =
              static_cast<std::int16_t>(static_cast<int>(whole + n) + next.offset);
          add_runs(longer, whole + n);
        }
      }
    });
  }

  template <bool Keep>
  [[gnu::always_inline]] static void take(open_block& block, const run& found, std::size_t place) {
    const unsigned bits = found.bits;
    if constexpr (Keep) {
      const auto last =
          static_cast<std::int16_t>(static_cast<int>(block.reader.peek(bits)) + found.offset);
      store_unaligned(block.values + block.place + 1, found.lead);
      block.values[place] = last;
    }
    block.reader.drop(bits);
    block.place = place;
  }

  /// False, with nothing taken, if the run may end the block.
  template <bool Keep>
  [[gnu::always_inline]] bool take_inner_run(open_block& block) const {
    const run& found = runs_[block.reader.peek(window)];
    const std::size_t place = block.place + found.step;
    if (place >= last_place) [[unlikely]]
      return false;
    take<Keep>(block, found, place);
    return true;
  }

  /// Goes on until a refill is due (0), or until the first or second block has another kind.
  template <bool Keep>
  [[gnu::always_inline]] int take_inner_runs(open_block& first, open_block& second) const {
#pragma GCC unroll 4
    for (unsigned lookup = 0; lookup < lookups_per_refill; ++lookup) {
      if (!take_inner_run<Keep>(first)) return 1;
      if (!take_inner_run<Keep>(second)) return 2;
    }
    return 0;
  }

  /// Takes what `take_inner_run` would not, and returns whether that has ended the block. A
  /// coefficient past the end is the last, as in libjpeg.
  template <bool Keep>
  [[gnu::always_inline]] bool take_other(open_block& block) const {
    const run& found = runs_[block.reader.peek(window)];
    if (found.bits != 0 && block.place + found.lead.size() < last_place) [[likely]] {
      take<Keep>(block, found, last_place);
      return true;
    }
    // The word is long, or the block may be full before the end of the run.
    block.reader.refill();
    const unsigned symbol = code_.take(block.reader);
    const int value = block.reader.take_signed(symbol & 15U);
    block.place = std::min(block.place + step_of(symbol), last_place);
    if constexpr (Keep) block.values[block.place] = static_cast<std::int16_t>(value);
    return block.place == last_place;
  }

  std::array<run, 1U << window> runs_{};
  huffman_code code_;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_BLOCK_CODE_HPP
