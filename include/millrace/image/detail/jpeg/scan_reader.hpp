// The coefficients of a sequential, Huffman-coded scan, for both decoders. Their own readers take
// most of a decode, and cannot hurry over the blocks outside a crop.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_SCAN_READER_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_SCAN_READER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "millrace/image/detail/jpeg/bit_reader.hpp"
#include "millrace/image/detail/jpeg/block_code.hpp"
#include "millrace/image/detail/jpeg/huffman_code.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"

namespace millrace::inline v1::detail::jpeg {

/// A table with its number in the file, from 0 to 3.
struct numbered_table {
  std::size_t number = 0;
  huffman_table table;
};

/// Reads one MCU after another. A thread may use one reader at a time.
class scan_reader {
 public:
  /// `data` starts after the scan's header. A `restart_interval` of 0 means none.
  scan_reader(std::span<const std::byte> data, std::size_t restart_interval) noexcept
      : reader_{data},
        restart_interval_{restart_interval != 0 ? restart_interval : SIZE_MAX},
        until_restart_{restart_interval_} {}

  /// Adds the next of up to four components, which has `blocks` in each MCU.
  void add_component(std::size_t blocks, const numbered_table& dc, const numbered_table& ac) {
    if (std::ranges::max(dc.table.symbols) > 15) damaged("a Huffman table has a bad DC size");
    components_.at(count_++) = {blocks, kept_code<huffman_code>(dc), kept_code<block_code>(ac)};
  }

  /// `block_at(n)` gives the 64 zeros that are to become block `n` of the MCU.
  template <class BlockAt>
  void read_mcu(const BlockAt& block_at) {
    std::size_t number = 0;
    walk_mcu([&](const component& part, bit_reader& reader) __attribute__((always_inline)) {
      std::int16_t* block = block_at(number++);
      block[0] = part.dc_value;
      part.ac->read(reader, block);
    });
  }

  void skip_mcu() {
    walk_mcu([](const component& part, bit_reader& reader)
                 __attribute__((always_inline)) { part.ac->skip(reader); });
  }

  /// Call after the last MCU. A hole or a splice seldom leaves a scan with just the right length.
  void finish() const {
    if (reader_.has_leftover()) refuse_leftover();
  }

 private:
  struct component {
    std::size_t blocks = 0;
    const huffman_code* dc = nullptr;
    const block_code* ac = nullptr;
    std::int16_t dc_value = 0;  ///< Each block stores its difference from the one before.
  };

  /// Most files use the standard's own tables, so a thread keeps the codes of its last file.
  template <class Code>
  static const Code* kept_code(const numbered_table& wanted) {
    thread_local std::array<std::unique_ptr<Code>, 4> kept;
    std::unique_ptr<Code>& code = kept.at(wanted.number);
    if (code == nullptr) code = std::make_unique<Code>(wanted.table);
    if (code->table() != wanted.table) *code = Code{wanted.table};
    return code.get();
  }

  template <class FinishBlock>
  [[gnu::always_inline]] void walk_mcu(const FinishBlock& finish_block) {
    if (until_restart_ == 0) restart();
    --until_restart_;
    bit_reader reader = reader_;  // A local copy stays in registers.
    for (component& part : std::span{components_}.first(count_)) {
      for (std::size_t block = 0; block < part.blocks; ++block) {
        reader.refill();
        part.dc_value = static_cast<std::int16_t>(part.dc_value + part.dc->take(reader).value);
        finish_block(part, reader);
      }
    }
    if (reader.overran()) refuse_short_scan();
    reader_ = reader;
  }

  void restart() {
    finish();
    if (reader_.pass_marker() != first_restart + restarts_++ % 8) refuse_missing_restart();
    for (component& part : components_) part.dc_value = 0;
    until_restart_ = restart_interval_;
  }

  bit_reader reader_;
  std::array<component, 4> components_{};
  std::size_t count_ = 0;
  std::size_t restart_interval_;
  std::size_t until_restart_;
  unsigned restarts_ = 0;
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_SCAN_READER_HPP
