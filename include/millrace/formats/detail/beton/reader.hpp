// FFCV's .beton, version 2. Each sample has a row of cells, which hold numbers or point to
// payloads.
#ifndef MILLRACE_FORMATS_DETAIL_BETON_READER_HPP
#define MILLRACE_FORMATS_DETAIL_BETON_READER_HPP

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/formats/detail/beton/layout.hpp"
#include "millrace/formats/detail/foreign_file.hpp"
#include "millrace/formats/detail/scan_index.hpp"

namespace millrace::inline v1::detail::beton {

/// The cell of an image, but for its pointer.
struct image_cell {
  static constexpr std::uint8_t jpeg = 0;
  static constexpr std::uint8_t raw = 1;

  explicit image_cell(const std::byte* cell)
      : mode{load_unaligned<std::uint8_t>(cell)},
        width{load_unaligned<std::uint16_t>(cell + 1)},
        height{load_unaligned<std::uint16_t>(cell + 3)} {}

  std::uint8_t mode;
  std::size_t width;
  std::size_t height;
};

/// Whether `entry` describes the payload that `field` has in `row`.
inline bool describes(const allocation& entry, const column& field, const std::byte* row) {
  if (load_unaligned<std::uint64_t>(row + field.pointer_cell()) != entry.pointer) return false;
  if (field.has_length())
    return load_unaligned<std::uint64_t>(row + field.cell + 8) == entry.length;
  if (field.kind != type::image) return field.array_bytes == entry.length;
  const image_cell image{row + field.cell};
  if (image.mode == image_cell::raw) return 3 * image.width * image.height == entry.length;
  return image.mode == image_cell::jpeg && entry.length != 0;
}

/// The length of each payload of each sample. Only the unsorted allocation table has a JPEG's.
/// It also repeats every other pointer and length, so that matching the two finds damage.
inline std::vector<std::uint32_t> scan_lengths(scanner& table, const layout& file) {
  constexpr std::uint32_t unknown = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> lengths(file.head.sample_count * file.payloads, unknown);
  scanner rows = table;
  rows.source().prefetch(file.row_offset(0), file.head.sample_count * file.row_bytes);
  const auto match = [&](const allocation& entry) {
    const std::byte* row =
        rows.bytes(file.row_offset(entry.sample), file.row_bytes, "a row").data();
    std::uint32_t* length = &lengths[entry.sample * file.payloads];
    for (const column& field : file.columns) {
      if (!field.has_payload()) continue;
      if (*length == unknown && describes(entry, field, row)) return length;
      ++length;
    }
    return static_cast<std::uint32_t*>(nullptr);
  };

  const std::uint64_t data = round_up(file.row_offset(file.head.sample_count), file.head.page_size);
  for (std::uint64_t at = file.head.allocations; at < table.size(); at += sizeof(allocation)) {
    if ((at - file.head.allocations) / sizeof(allocation) % 4096 == 0) table.reached(at);
    const auto entry = table.value<allocation>(at, "an allocation");
    const bool in_a_page =
        entry.pointer >= data && lies_within(entry.pointer, entry.length, file.head.allocations) &&
        lies_within(entry.pointer % file.head.page_size, entry.length, file.head.page_size);
    if (entry.sample >= file.head.sample_count || (entry.length != 0 && !in_a_page)) {
      table.corrupt(at, "an allocation of ", entry.length, " bytes at ", entry.pointer,
                    " for sample ", entry.sample, " is impossible");
    }
    std::uint32_t* length = match(entry);
    if (length == nullptr) {
      table.corrupt(file.row_offset(entry.sample), "the row of sample ", entry.sample,
                    " disagrees with its allocation at offset ", at);
    }
    *length = static_cast<std::uint32_t>(entry.length);
  }
  return lengths;
}

template <class... OnUse>
class reader final : public foreign_file {
 public:
  explicit reader(input_file& input) : foreign_file{input}, layout_{input.scan()} {
    describe({layout_.fields}, layout_.head.sample_count);
    if (layout_.payloads == 0) return;
    index_ = index_once(input, cache_key{"beton-index"},
                        [&] { return scan_index::of(scan_lengths(input.scan(), layout_)); });
    lengths_ = index_.array<std::uint32_t>(0);
    expect_of_index(lengths_.size() == layout_.head.sample_count * layout_.payloads);
  }

 private:
  [[nodiscard]] byte_range entry_of(std::size_t index) const override {
    return {layout_.row_offset(index), layout_.row_bytes};
  }

  const std::byte* row_of(std::size_t index, read_buffer& buffer) const {
    return bytes(entry_of(index), buffer).data();
  }

  void read(std::size_t index, std::span<field_value> values, read_buffer& buffer) const override {
    const std::byte* row = row_of(index, buffer);
    std::size_t payload = index * layout_.payloads;
    for (std::size_t position = 0; position < values.size(); ++position) {
      const column& field = layout_.columns[position];
      if (field.kind == type::real) {
        values[position] = load_unaligned<double>(row + field.cell);
      } else if (field.kind == type::integer) {
        values[position] = load_unaligned<std::int64_t>(row + field.cell);
      } else {
        const allocation entry{index, load_unaligned<std::uint64_t>(row + field.pointer_cell()),
                               lengths_[payload++]};
        if (!describes(entry, field, row)) {
          damaged(index, layout_.row_offset(index), "its row has changed since it was opened");
        }
        values[position] = value_of(position, row, entry, buffer);
      }
    }
  }

  field_value value_of(std::size_t position, const std::byte* row, const allocation& entry,
                       read_buffer& buffer) const {
    const column& field = layout_.columns[position];
    // The pointer of an empty payload may be anything.
    const auto contents = bytes({entry.length == 0 ? 0 : entry.pointer, entry.length}, buffer);
    if (field.kind == type::bytes) return contents;
    if (field.kind == type::json) return before_zero_byte(characters_of(contents));
    if (field.kind != type::image) {
      return aligned_array(fields()[position].element, fields()[position].shape, contents, buffer);
    }
    const image_cell image{row + field.cell};
    // Raw pixels are never empty, so an image with none is given as an empty file.
    if (image.mode == image_cell::jpeg || contents.empty()) return stored_image{contents};
    return stored_image{contents, image_encoding::raw, image.width, image.height, 3};
  }

  // A sample's payloads follow one another.
  byte_range range_of(std::size_t index, read_buffer& buffer) const override {
    const std::byte* row = row_of(index, buffer);
    std::size_t payload = index * layout_.payloads;
    byte_range whole;
    for (const column& field : layout_.columns) {
      if (!field.has_payload()) continue;
      if (whole.size == 0) whole.offset = load_unaligned<std::uint64_t>(row + field.pointer_cell());
      whole.size += lengths_[payload++];
    }
    return whole;
  }

  layout layout_;
  scan_index index_;
  std::span<const std::uint32_t> lengths_;
};

}  // namespace millrace::inline v1::detail::beton

#endif  // MILLRACE_FORMATS_DETAIL_BETON_READER_HPP
