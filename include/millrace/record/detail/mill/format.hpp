// The fixed structures of a .mill file, version 1. docs/format.md is their specification.
#ifndef MILLRACE_RECORD_DETAIL_MILL_FORMAT_HPP
#define MILLRACE_RECORD_DETAIL_MILL_FORMAT_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "millrace/core/hash.hpp"

namespace millrace::inline v1::detail::mill {

using tag = std::array<char, 8>;

inline constexpr tag magic{'\x89', 'M', 'I', 'L', 'L', '\r', '\n', '\x1a'};
inline constexpr std::uint32_t version = 1;

/// Of every record and every value's contents, from the start of the file.
inline constexpr std::size_t alignment = 16;

struct header {
  tag magic{};
  std::uint32_t version = 0;
  std::uint32_t section_count = 0;
  std::uint64_t file_size = 0;
  std::uint64_t record_count = 0;
  digest content;
  digest checksum;
};

/// One row of the table that ends the file.
struct section {
  tag name{};
  std::uint64_t flags = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  digest checksum;
};

/// The flag of a section that a reader must understand.
inline constexpr std::uint64_t required = 1;
inline constexpr std::uint32_t max_sections = 4096;

/// The sections of version 1, in the order in which they are written.
enum known_section : std::size_t { records, index, fields, classes, metadata, known_sections };

inline constexpr std::array<tag, known_sections> section_names{{
    {'r', 'e', 'c', 'o', 'r', 'd', 's'},
    {'i', 'n', 'd', 'e', 'x'},
    {'f', 'i', 'e', 'l', 'd', 's'},
    {'c', 'l', 'a', 's', 's', 'e', 's'},
    {'m', 'e', 't', 'a', 'd', 'a', 't', 'a'},
}};

/// The optional section of seek indexes: the indexes end to end, where each starts and the last
/// ends, and the position of their field.
inline constexpr tag seek_section_name{'s', 'e', 'e', 'k'};

using section_table = std::array<section, known_sections>;

struct index_entry {
  std::uint64_t offset = 0;  ///< From the start of the records section.
  std::uint64_t size = 0;
  digest checksum;
};

/// What a record's head holds for an image field.
struct image_cell {
  std::uint64_t length = 0;
  std::uint32_t height = 0;
  std::uint32_t width = 0;
  std::uint32_t channels = 0;
  std::uint32_t encoding = 0;
};

static_assert(sizeof(header) == 64 && sizeof(section) == 48 && sizeof(index_entry) == 32 &&
              sizeof(image_cell) == 24);

inline digest header_checksum(const header& start, std::span<const std::byte> table) noexcept {
  return hasher{}
      .update(bytes_of_value(start).first(offsetof(header, checksum)))
      .update(table)
      .result();
}

/// Binds a record's bytes, given as their digest, to its number and its place.
inline digest record_checksum(std::uint64_t number, const index_entry& entry,
                              const digest& bytes) noexcept {
  const std::array words{number, entry.offset, entry.size, bytes.high, bytes.low};
  return hash(bytes_of_value(words));
}

inline digest content_digest(const section_table& table) noexcept {
  const std::array checksums{table[index].checksum, table[fields].checksum, table[classes].checksum,
                             table[metadata].checksum};
  return hash(bytes_of_value(checksums));
}

/// A section's name, fit for a message.
inline std::string tag_text(const tag& name) {
  std::string text;
  for (const char letter : name) {
    if (letter != 0) text += letter >= ' ' && letter <= '~' ? letter : '?';
  }
  return text;
}

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_FORMAT_HPP
