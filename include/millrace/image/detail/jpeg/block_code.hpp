// Reads or skips the 63 AC coefficients of a block, several with each lookup. A lookup must wait
// for the one before, so their number decides how fast a JPEG decodes.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_BLOCK_CODE_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_BLOCK_CODE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "millrace/image/detail/jpeg/bit_reader.hpp"
#include "millrace/image/detail/jpeg/huffman_code.hpp"

namespace millrace::inline v1::detail::jpeg {

/// Where each place of the zigzag lies in a block. Places past the end are the last, as in libjpeg.
inline constexpr auto zigzag = [] {
  std::array<std::uint8_t, 256> places{};
  places.fill(63);
  std::size_t next = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int i = std::max(0, diagonal - 7); i <= std::min(diagonal, 7); ++i) {
      const int row = diagonal % 2 != 0 ? i : diagonal - i;
      places[next++] = static_cast<std::uint8_t>(8 * row + diagonal - row);
    }
  }
  return places;
}();

class block_code {
 public:
  explicit block_code(const huffman_table& table) : code_{table} {
    for (std::uint32_t index = 0; index < entries; ++index) {
      const std::uint32_t bits = index << (32 - window);
      pairs_[index] = pair_at(bits);
      skips_[index] = skip_at(bits);
    }
  }

  [[nodiscard]] const huffman_table& table() const noexcept { return code_.table(); }

  /// `block` holds zeros, and gets the coefficients row by row.
  [[gnu::always_inline]] void read(bit_reader& reader, std::int16_t* block) const {
    walk(reader, pairs_, [block](std::size_t place, const pair& found) {
      block[zigzag[place + found.first_step]] = found.first;
      block[zigzag[place + found.step]] = found.last;
    });
  }

  [[gnu::always_inline]] void skip(bit_reader& reader) const {
    walk(reader, skips_, [](std::size_t /*place*/, const run& /*found*/) {});
  }

 private:
  static constexpr unsigned window = huffman_code::window;
  static constexpr std::size_t entries = std::size_t{1} << window;
  static constexpr unsigned lookups_per_refill = 4;
  static constexpr std::size_t last_place = 63;

  /// Some coefficients in a row. One of no bits fits in no block.
  struct run {
    std::uint8_t bits = 0;
    std::uint8_t step = last_place;
    std::uint8_t lead = last_place;  ///< The steps of all but the last.
    std::uint8_t first_step = 0;

    /// Whether `next` was told by the bits of the window alone, and is still in the block.
    [[nodiscard]] bool can_add(const coefficient& next) const noexcept {
      return next.word_bits != 0 && bits + next.word_bits <= window &&
             bits + next.bits <= bit_reader::reserve / lookups_per_refill &&
             (bits == 0 || step < last_place);
    }
  };

  /// A run of one or two, with their values.
  struct pair : run {
    std::int16_t first = 0;
    std::int16_t last = 0;
  };

  static void add(run& to, const coefficient& next) noexcept {
    if (to.bits == 0) to = {0, 0, 0, static_cast<std::uint8_t>(next.step)};
    to = {static_cast<std::uint8_t>(to.bits + next.bits),
          static_cast<std::uint8_t>(to.step + next.step), to.step, to.first_step};
  }

  static void add(pair& to, const coefficient& next) noexcept {
    to.last = static_cast<std::int16_t>(next.value);
    if (to.bits == 0) to.first = to.last;
    add(static_cast<run&>(to), next);
  }

  [[nodiscard]] pair pair_at(std::uint32_t bits) const noexcept {
    pair found;
    for (int count = 0; count < 2; ++count) {
      const coefficient next = code_.short_at(bits << found.bits);
      if (!found.can_add(next) || found.bits + next.bits > window) break;
      add(found, next);
    }
    return found;
  }

  [[nodiscard]] run skip_at(std::uint32_t bits) const noexcept {
    for (run found;;) {
      const coefficient next = code_.short_at(bits << found.bits);
      if (!found.can_add(next)) return found;
      add(found, next);
    }
  }

  /// Calls `visit(place, run)` for each run of a block, with the place of the coefficient before.
  template <class Run, class Visit>
  [[gnu::always_inline]] void walk(bit_reader& reader, const std::array<Run, entries>& runs,
                                   const Visit& visit) const {
    std::size_t place = 0;
    const auto take = [&](const Run& found) __attribute__((always_inline)) {
      reader.drop(found.bits);
      visit(place, found);
      place += found.step;
    };
    // Takes runs until the next refill is due, or returns the first that may end the block.
    const auto take_inner_runs = [&]() __attribute__((always_inline))->const Run* {
#pragma GCC unroll 4
      for (unsigned lookup = 0; lookup < lookups_per_refill; ++lookup) {
        const Run& found = runs[reader.peek(window)];
        if (place + found.step >= last_place) return &found;
        take(found);
      }
      return nullptr;
    };
    for (;;) {
      reader.refill();
      const Run* const found = take_inner_runs();
      if (found == nullptr) continue;
      if (place + found->lead < last_place) return take(*found);

      // The word is long, or the block is full before the end of the run.
      reader.refill();
      Run single;
      add(single, code_.take(reader));
      visit(place, single);
      place += single.step;
      if (place >= last_place) return;
    }
  }

  huffman_code code_;
  std::array<pair, entries> pairs_;
  std::array<run, entries> skips_;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_BLOCK_CODE_HPP
