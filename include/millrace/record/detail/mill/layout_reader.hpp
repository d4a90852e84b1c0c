// Opening a .mill file: checking its header, finding its sections and reading its schema.
#ifndef MILLRACE_RECORD_DETAIL_MILL_LAYOUT_READER_HPP
#define MILLRACE_RECORD_DETAIL_MILL_LAYOUT_READER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/record/detail/mill/format.hpp"
#include "millrace/record/detail/mill/layout.hpp"
#include "millrace/record/detail/mill/record.hpp"
#include "millrace/record/detail/mill/schema.hpp"
#include "millrace/record/storage.hpp"

namespace millrace::inline v1::detail::mill {

/// Whether a file that starts with these bytes means to be a .mill file.
inline bool has_magic(std::span<const std::byte> start) noexcept {
  return start.size() >= magic.size() && load_unaligned<tag>(start.data()) == magic;
}

inline void check_sum(const layout& file, const section& part, const digest& found) {
  if (found != part.checksum)
    file.damaged("its ", tag_text(part.name), " section fails its checksum");
}

/// Runs once for a file, between system calls, so it is marked cold, which compiles faster.
class layout_reader : public layout {
 public:
  [[gnu::cold]] layout_reader(std::filesystem::path file_path, std::uint64_t size, byte_reader read,
                              std::size_t max_schema_bytes)
      : layout{std::move(file_path)} {
    read_header(size, read);
    read_table(read);
    decode_fields(load(fields, read, max_schema_bytes), described);
    decode_classes(load(classes, read, max_schema_bytes), described);
    decode_metadata(load(metadata, read, max_schema_bytes), described);
    head_bytes = head_size(described.fields);
    stored_bytes = size;
    for (const section& part : optional_sections) {
      if (part.name == seek_section_name) read_seek_section(part, read);
    }
  }

 private:
  [[gnu::cold]] void read_header(std::uint64_t size, byte_reader read) {
    if (size == 0) fail(errc::corrupt, path.native(), " is empty, not a .mill file");
    const auto bytes = read(0, std::min(size, sizeof start));
    if (std::memcmp(bytes.data(), magic.data(), std::min(size, magic.size())) != 0) {
      fail(errc::unsupported, path.native(), " is not a .mill file");
    }
    if (size < sizeof start) {
      fail(errc::corrupt, path.native(), " is cut short: it ends inside its header");
    }
    start = load_unaligned<header>(bytes.data());
    if (start.version > version) {
      fail(errc::unsupported, path.native(), " is a .mill file of version ", start.version,
           ", and this release reads up to version ", version, "; upgrade Millrace");
    }
    if (start.version == 0) damaged("its version is 0");
    if (size < start.file_size) {
      fail(errc::corrupt, path.native(), " is cut short: it has ", size, " of its ",
           start.file_size, " bytes; copy or write it again");
    }
    if (size > start.file_size) damaged("it has ", size, " bytes instead of ", start.file_size);
  }

  [[gnu::cold]] void read_table(byte_reader read) {
    const std::size_t length = start.section_count * sizeof(section);
    if (start.section_count > max_sections || length > start.file_size - sizeof start) {
      damaged("it cannot have ", start.section_count, " sections");
    }
    const std::uint64_t table_offset = start.file_size - length;
    const auto table = read(table_offset, length);
    if (header_checksum(start, table) != start.checksum) damaged("its header fails its checksum");

    std::uint64_t used = sizeof start;
    for (std::size_t row = 0; row < length; row += sizeof(section)) {
      const auto part = load_unaligned<section>(&table[row]);
      if (part.offset < used || !lies_within(part.offset, part.size, table_offset)) {
        damaged("its section \"", tag_text(part.name), "\" is out of place");
      }
      used = part.offset + part.size;
      note(part);
    }
    check_known_sections();
  }

  void note(const section& part) {
    const auto known = static_cast<std::size_t>(
        std::find(section_names.begin(), section_names.end(), part.name) - section_names.begin());
    if (known < known_sections) {
      if (sections[known].name == part.name)
        damaged("it has two ", tag_text(part.name), " sections");
      sections[known] = part;
    } else if ((part.flags & required) != 0) {
      fail(errc::unsupported, path.native(), " needs a reader that knows its section \"",
           tag_text(part.name), "\"; upgrade Millrace");
    } else {
      optional_sections.push_back(part);
    }
  }

  [[gnu::cold]] void read_seek_section(const section& part, byte_reader read) {
    stored_bytes -= part.size + sizeof part;
    const std::uint64_t tail = (start.record_count + 2) * sizeof(std::uint64_t);
    if (part.size < tail) return;
    const auto position =
        load_unaligned<std::uint64_t>(read(part.offset + part.size - 8, 8).data());
    if (position < described.fields.size() &&
        described.fields[position].kind == field_kind::image) {
      seek = {part.offset, part.size - tail, position};
    }
  }

  void check_known_sections() const {
    for (std::size_t known = 0; known < known_sections; ++known) {
      if (sections[known].name != section_names[known]) {
        damaged("it has no ", tag_text(section_names[known]), " section");
      }
    }
    const std::uint64_t index_size = sections[index].size;
    if (index_size % sizeof(index_entry) != 0 ||
        index_size / sizeof(index_entry) != start.record_count) {
      damaged("its index does not fit its ", start.record_count, " records");
    }
    if (sections[records].offset % alignment != 0) damaged("its records are not aligned");
    if (content_digest(sections) != start.content) damaged("its content digest is wrong");
  }

  [[nodiscard]] section_parser load(known_section which, byte_reader read,
                                    std::size_t limit) const {
    const section& part = sections[which];
    std::string name = concat("the ", tag_text(part.name), " section of ", path.native());
    if (part.size > limit) {
      fail(errc::limit_exceeded, name, " has ", part.size, " bytes; raise `max_schema_bytes` from ",
           limit, " to read it");
    }
    const auto bytes = read(part.offset, part.size);
    check_sum(*this, part, hash(bytes));
    return {bytes, std::move(name)};
  }
};

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_LAYOUT_READER_HPP
