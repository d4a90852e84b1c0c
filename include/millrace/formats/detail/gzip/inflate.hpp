// Deflate (RFC 1951), a piece at a time. stb_image's needs all output in memory at once, stops at
// 2 GiB, and does not tell where the input ended.
#ifndef MILLRACE_FORMATS_DETAIL_GZIP_INFLATE_HPP
#define MILLRACE_FORMATS_DETAIL_GZIP_INFLATE_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/formats/detail/gzip/prefix_code.hpp"

namespace millrace::inline v1::detail::gzip {

class inflater {
 public:
  explicit inflater(std::span<const std::byte> deflated)
      : reader_{deflated},
        input_bytes_{deflated.size()},
        start_{window_.reserve(history + piece_bytes + longest_write)},
        out_{start_} {}

  [[nodiscard]] bool finished() const noexcept { return is_last_block_ && !in_block_; }

  /// The bytes of input that have been used.
  [[nodiscard]] std::size_t used() const noexcept { return std::min(reader_.used(), input_bytes_); }

  /// The next piece, valid until the next call. Nothing if the data are cut short or damaged.
  std::optional<std::span<const std::byte>> next_piece() {
    if (out_ > start_ + history) {
      std::memmove(start_, out_ - history, history);
      out_ = start_ + history;
    }
    const std::byte* const begin = out_;
    while (!finished() && out_ < start_ + history + piece_bytes) {
      if (!(in_block_ ? read_symbols() : start_block()) || reader_.overran()) return std::nullopt;
    }
    return std::span<const std::byte>{begin, out_};
  }

 private:
  static constexpr std::size_t history = 32768;  // How far back a match may reach.
  static constexpr std::size_t piece_bytes = std::size_t{256} << 10U;  // It stays in the cache.
  static constexpr std::size_t longest_write = 65535;
  static constexpr unsigned end_of_block = 256;
  static constexpr unsigned literal_symbols = 286;
  static constexpr unsigned distance_symbols = 30;

  bool start_block() {
    reader_.refill();
    is_last_block_ = reader_.take(1) != 0;
    switch (reader_.take(2)) {
      case 0: return copy_stored();
      case 1: return in_block_ = use_fixed_codes();
      case 2: return in_block_ = read_codes();
      default: return false;
    }
  }

  bool copy_stored() {
    const std::span header = reader_.take_bytes(4);
    if (reader_.overran()) return false;
    const auto [length, inverse] = load_unaligned<std::array<std::uint16_t, 2>>(header.data());
    const std::span stored = reader_.take_bytes(length);
    out_ = std::copy(stored.begin(), stored.end(), out_);
    return (length ^ inverse) == 0xFFFF;
  }

  bool use_fixed_codes() {
    std::array<std::uint8_t, prefix_code::max_symbols> lengths{};
    lengths.fill(8);
    std::fill(&lengths[144], &lengths[256], 9);
    std::fill(&lengths[256], &lengths[280], 7);
    literals_.assign(lengths);
    lengths.fill(5);
    return distances_.assign(std::span{lengths}.first(distance_symbols));
  }

  /// The two codes' lengths are themselves coded, with symbols 16 to 18 for repeats.
  bool read_codes() {
    const unsigned literal_count = reader_.take(5) + 257;
    const unsigned total = literal_count + reader_.take(5) + 1;
    constexpr std::array<std::uint8_t, 19> order{16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                 11, 4,  12, 3, 13, 2, 14, 1, 15};
    std::array<std::uint8_t, prefix_code::max_symbols + 32> lengths{};
    for (const std::uint8_t symbol : std::span{order}.first(reader_.take(4) + 4)) {
      reader_.refill();
      lengths[symbol] = static_cast<std::uint8_t>(reader_.take(3));
    }
    if (!literals_.assign(std::span{lengths}.first(order.size()))) return false;
    for (unsigned filled = 0; filled < total;) {
      reader_.refill();
      const unsigned symbol = literals_.take(reader_);
      unsigned repeats = 1;
      if (symbol == 16) repeats = 3 + reader_.take(2);
      if (symbol == 17) repeats = 3 + reader_.take(3);
      if (symbol == 18) repeats = 11 + reader_.take(7);
      if (symbol > 18 || (symbol == 16 && filled == 0) || filled + repeats > total) return false;
      const unsigned length = symbol < 16 ? symbol : symbol == 16 ? lengths[filled - 1] : 0;
      std::fill_n(&lengths[filled], repeats, length);
      filled += repeats;
    }
    return literals_.assign(std::span{lengths}.first(literal_count)) &&
           distances_.assign(std::span{lengths}.subspan(literal_count, total - literal_count));
  }

  /// Lengths and distances count up in groups of `1 << group_bits` symbols. After the first two
  /// groups, each takes one more bit than the last.
  [[gnu::always_inline]] static unsigned take_number(low_bit_reader& reader, unsigned symbol,
                                                     unsigned group_bits) noexcept {
    const unsigned extra = std::max(symbol >> group_bits, 1U) - 1;
    return ((symbol - (extra << group_bits)) << extra) + reader.take(extra);
  }

  /// Up to the end of the block or of the piece.
  bool read_symbols() {
    low_bit_reader reader = reader_;  // Local copies stay in registers.
    std::byte* out = out_;
    const std::byte* const start = start_;
    while (out < start + history + piece_bytes) {
      reader.refill();
      const unsigned symbol = literals_.take(reader);
      if (symbol < end_of_block) {
        *out++ = static_cast<std::byte>(symbol);
        continue;
      }
      if (symbol == end_of_block) {
        in_block_ = false;
        break;
      }
      if (symbol >= literal_symbols) return false;
      const std::size_t length =
          symbol == literal_symbols - 1 ? 258 : 3 + take_number(reader, symbol - 257, 2);
      const unsigned distance_symbol = distances_.take(reader);
      if (distance_symbol >= distance_symbols) return false;
      const std::ptrdiff_t distance = 1 + take_number(reader, distance_symbol, 1);
      if (distance > out - start) return false;
      repeat(out - distance, out, length);
      out += length;
    }
    reader_ = reader;
    out_ = out;
    return true;
  }

  /// The two may overlap. It writes up to 7 bytes more than `length`.
  [[gnu::always_inline]] static void repeat(const std::byte* from, std::byte* to,
                                            std::size_t length) noexcept {
    if (to - from >= 8) {
      for (std::size_t i = 0; i < length; i += 8) std::memcpy(to + i, from + i, 8);
    } else if (to - from == 1) {
      std::fill_n(to, length, std::byte{*from});
    } else {
      for (std::size_t i = 0; i < length; ++i) to[i] = from[i];
    }
  }

  low_bit_reader reader_;
  std::size_t input_bytes_;
  thread_scratch<inflater> window_;
  std::byte* start_;
  std::byte* out_;
  prefix_code literals_;
  prefix_code distances_;
  bool in_block_ = false;
  bool is_last_block_ = false;
};

}  // namespace millrace::inline v1::detail::gzip

#endif  // MILLRACE_FORMATS_DETAIL_GZIP_INFLATE_HPP
