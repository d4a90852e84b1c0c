// The start of an FFCV .beton file: its header, its fields, and where their cells lie in a row.
#ifndef MILLRACE_FORMATS_DETAIL_BETON_LAYOUT_HPP
#define MILLRACE_FORMATS_DETAIL_BETON_LAYOUT_HPP

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/formats/detail/scanner.hpp"
#include "millrace/record/detail/numpy_type.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail::beton {

struct header {
  std::uint16_t version;
  std::uint16_t field_count;
  std::uint32_t page_size;
  std::uint64_t sample_count;
  std::uint64_t allocations;  ///< The offset of the allocation table, which ends the file.

  [[nodiscard]] bool has_page_size() const {
    return std::has_single_bit(page_size) && page_size >= std::uint32_t{1} << 21U;
  }
};

struct allocation {
  std::uint64_t sample;
  std::uint64_t pointer;
  std::uint64_t length;
};

enum class type : std::uint8_t { real, integer, image, bytes, array, json, tensor, custom = 255 };

inline constexpr std::size_t name_bytes = 16;
inline constexpr std::size_t descriptor_bytes = 1 + name_bytes + 1024;

/// There is no magic number. This counts three signs: the version, the page size and a field.
inline int signs_in(scanner& source) {
  std::string start{source.start(sizeof(header) + 1 + name_bytes)};
  start.resize(sizeof(header) + 1 + name_bytes);
  const auto head = load_unaligned<header>(start.data());
  const auto first = static_cast<type>(start[sizeof(header)]);
  const std::string_view padded = std::string_view{start}.substr(sizeof(header) + 1);
  const std::string_view name = before_zero_byte(padded);
  const bool has_field =
      (first <= type::tensor || first == type::custom) && !name.empty() &&
      std::all_of(name.begin(), name.end(), [](char c) { return c >= ' ' && c <= '~'; }) &&
      name.size() < name_bytes && is_blank(padded.substr(name.size()));
  return int{head.version == 2} + int{head.has_page_size()} + int{has_field};
}

/// One field's place in each row.
struct column {
  type kind;
  std::size_t cell = 0;
  std::size_t array_bytes = 0;

  [[nodiscard]] bool has_payload() const { return kind != type::real && kind != type::integer; }
  [[nodiscard]] bool has_length() const { return kind == type::bytes || kind == type::json; }
  [[nodiscard]] std::size_t size() const {
    return kind == type::image ? 13 : has_length() ? 16 : 8;
  }
  [[nodiscard]] std::size_t alignment() const { return size() == 8 ? 8 : 1; }
  [[nodiscard]] std::size_t pointer_cell() const { return cell + (kind == type::image ? 5 : 0); }
};

struct layout {
  explicit layout(scanner& source) : head{source.value<header>(0, "the header")} {
    if (head.version != 2) {
      source.unsupported(0, "this is .beton version ", head.version, ", and only 2 is read");
    }
    if (head.allocations == 0) {
      source.corrupt(16, "the file is unfinished: its writer stopped early; write it again");
    }
    if (!head.has_page_size()) source.corrupt(4, head.page_size, " is no page size");
    if (head.field_count == 0) source.corrupt(2, "there are no fields");
    std::size_t row_alignment = 1;
    for (; fields.size() < head.field_count; rows += descriptor_bytes) {
      column& added = read_descriptor(source, rows);
      added.cell = round_up(row_bytes, added.alignment());
      row_bytes = added.cell + added.size();
      row_alignment = std::max(row_alignment, added.alignment());
      if (added.has_payload()) ++payloads;
    }
    row_bytes = round_up(row_bytes, row_alignment);
    check_regions(source);
  }

  [[nodiscard]] std::uint64_t row_offset(std::size_t sample) const noexcept {
    return rows + sample * row_bytes;
  }

  header head;
  std::vector<field> fields;
  std::vector<column> columns;
  std::uint64_t rows = sizeof(header);  ///< The offset of the first.
  std::size_t row_bytes = 0;
  std::size_t payloads = 0;  ///< Of each sample.

 private:
  column& read_descriptor(scanner& source, std::uint64_t at) {
    const std::string_view descriptor = source.text(at, descriptor_bytes, "a field descriptor");
    const std::string name{before_zero_byte(descriptor.substr(1, name_bytes))};
    column& added = columns.emplace_back(column{static_cast<type>(descriptor[0])});
    switch (added.kind) {
      case type::real: fields.push_back(field::real(name)); break;
      case type::integer: fields.push_back(field::integer(name)); break;
      case type::image: fields.push_back(field::image(name)); break;
      case type::bytes: fields.push_back(field::bytes(name)); break;
      case type::json: fields.push_back(field::text(name)); break;
      case type::array:
      case type::tensor: read_array(source, at + 1 + name_bytes, name); break;
      case type::custom:
        source.unsupported(at, "field \"", name, "\" is a custom field, which only its Python ",
                           "class can read; write the file with FFCV's built-in fields");
      default: source.corrupt(at, "field \"", name, "\" has the unknown type ", +descriptor[0]);
    }
    return added;
  }

  // 32 extents, the length of a text, and that text, which reads like [["", "<f4"]].
  void read_array(scanner& source, std::uint64_t at, const std::string& name) {
    const auto numbers = source.value<std::array<std::uint64_t, 33>>(at, "an array's shape");
    std::vector<std::size_t> shape{numbers.begin(), numbers.end() - 1};
    while (!shape.empty() && shape.back() == 0) shape.pop_back();
    const std::string_view text =
        source.text(at + sizeof numbers, 1024 - sizeof numbers, "a type").substr(0, numbers.back());
    const std::vector<std::string_view> pieces = split_at(text, '"');
    const auto element = pieces.size() == 5 ? element_type_for(pieces[3]) : std::nullopt;
    if (!element) {
      source.unsupported(at + sizeof numbers, "field \"", name, "\" has the element type ",
                         before_zero_byte(text), "; only little-endian numbers are read");
    }
    std::size_t& bytes = columns.back().array_bytes = size_of(*element);
    for (const std::size_t extent : shape) {
      if (__builtin_mul_overflow(bytes, extent, &bytes) || bytes > head.page_size) {
        source.corrupt(at, "field \"", name, "\" has a shape too large for a page");
      }
    }
    fields.push_back(field::array(name, *element, shape));
  }

  void check_regions(const scanner& source) const {
    if (head.sample_count > source.size() / row_bytes) {
      source.corrupt(8, "the header claims ", head.sample_count, " samples, too many for ",
                     source.size(), " bytes; the file is cut short or damaged");
    }
    const std::uint64_t rows_end = row_offset(head.sample_count);
    if (head.allocations < rows_end || (payloads == 0 && head.allocations != rows_end)) {
      source.corrupt(16, "the allocation table at ", head.allocations, " does not fit ",
                     head.sample_count, " samples, whose rows end at ", rows_end);
    }
    const std::uint64_t table_bytes = head.sample_count * payloads * sizeof(allocation);
    source.require(head.allocations, table_bytes, "the allocation table");
    if (head.allocations + table_bytes != source.size()) {
      source.corrupt(head.allocations, "the allocation table is too long for ", head.sample_count,
                     " samples");
    }
  }
};

}  // namespace millrace::inline v1::detail::beton

#endif  // MILLRACE_FORMATS_DETAIL_BETON_LAYOUT_HPP
