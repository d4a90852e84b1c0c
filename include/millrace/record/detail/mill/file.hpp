// An open .mill file: from a record's number, through the index, to its values.
#ifndef MILLRACE_RECORD_DETAIL_MILL_FILE_HPP
#define MILLRACE_RECORD_DETAIL_MILL_FILE_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/record/detail/mill/layout.hpp"
#include "millrace/record/detail/mill/record.hpp"
#include "millrace/record/source.hpp"
#include "millrace/record/storage.hpp"
#include "millrace/record/verify.hpp"

namespace millrace::inline v1::detail::mill {

/// A `byte_reader` over an open file.
template <stored_file File>
struct bytes_from {
  std::span<const std::byte> operator()(std::uint64_t offset, std::size_t length) const {
    buffer.clear();
    return opened.read(offset, length, buffer);
  }

  const File& opened;
  mutable read_buffer buffer = {};
};

template <stored_file File>
class open_file : public layout {
 public:
  [[gnu::cold]] open_file(const std::filesystem::path& file_path, File opened,
                          std::size_t max_record_bytes, std::size_t max_schema_bytes)
      : layout{layout::of(file_path, opened.size(), bytes_from<File>{opened}, max_schema_bytes)},
        file_{std::move(opened)},
        max_record_bytes_{max_record_bytes} {}

  [[nodiscard]] std::string name_of(std::size_t number) const {
    return concat("record ", number, " of ", path.native());
  }

  template <bool CheckSum>
  record_view read(std::size_t number, read_buffer& buffer) const {
    check_index(number, start.record_count, path.native());
    const std::span<field_value> values = buffer.start(described.fields.size());
    const index_entry entry = entry_of(number, buffer);
    if (!lies_within(entry.offset, entry.size, sections[records].size) || entry.size < head_bytes ||
        (entry.offset | entry.size) % alignment != 0) {
      refuse(number, "its index entry is impossible");
    }
    if (entry.size > max_record_bytes_) refuse_size(number, entry, buffer);

    const std::span<const std::byte> bytes =
        file_.read(sections[records].offset + entry.offset, entry.size, buffer);
    if (CheckSum && !matches_checksum(number, entry, bytes)) {
      refuse(number, "it fails its checksum");
    }
    if (!record_parser{bytes, head_bytes}.parse(described.fields, values)) {
      refuse(number, "its values do not fit its length");
    }
    if (seek.size != 0) add_seek_index(number, values[seek.field], buffer);
    return {described, values};
  }

  void prefetch(std::span<const std::size_t> numbers) const {
    // The entries that bound the runs are all called for first, so that the waits overlap.
    for_each_run(numbers, [&](std::size_t first, std::size_t last) {
      file_.prefetch(entry_offset(first), sizeof(index_entry));
      if (last != first) file_.prefetch(entry_offset(last), sizeof(index_entry));
      if (seek.size != 0)
        file_.prefetch(seek.entry_offset(first), (last - first + 2) * sizeof(std::uint64_t));
    });
    try {
      prefetch_records(numbers);
    } catch (const error&) {  // NOLINT(bugprone-empty-catch)
      // The index cannot be read, which is for `read` to report.
    }
  }

  [[nodiscard]] verification verify(const verify_options& options, executor_ref threads) const {
    verification found = find_damage(
        start.record_count, [&](std::span<const std::size_t> run) { prefetch(run); },
        [&](std::size_t number, read_buffer& buffer) { read<true>(number, buffer); }, options,
        threads);
    try {
      if (found.ok()) check_other_sections(bytes_from<File>{file_});
    } catch (const error& failure) {
      if (failure.code() != errc::corrupt) throw;
      found.problem = failure.what();
    }
    return found;
  }

 private:
  [[nodiscard]] std::uint64_t entry_offset(std::size_t number) const noexcept {
    return sections[index].offset + number * sizeof(index_entry);
  }

  index_entry entry_of(std::size_t number, read_buffer& buffer) const {
    const std::span<const std::byte> bytes =
        file_.read(entry_offset(number), sizeof(index_entry), buffer);
    return load_unaligned<index_entry>(bytes.data());
  }

  /// The offset and length of the seek indexes of some records in a row. Empty if impossible.
  std::pair<std::uint64_t, std::size_t> seek_range(std::size_t first, std::size_t last,
                                                   read_buffer& buffer) const {
    const auto table =
        file_.read(seek.entry_offset(first), (last - first + 2) * sizeof(std::uint64_t), buffer);
    const auto begin = load_unaligned<std::uint64_t>(table.data());
    const auto end = load_unaligned<std::uint64_t>(table.last(sizeof begin).data());
    if (begin > end || end > seek.size) return {};
    return {seek.offset + begin, end - begin};
  }

  [[gnu::noinline]] void add_seek_index(std::size_t number, field_value& value,
                                        read_buffer& buffer) const {
    stored_image picture = value.image();
    const auto [offset, length] = seek_range(number, number, buffer);
    if (length == 0 || length > picture.bytes.size()) return;
    picture.seek_index = file_.read(offset, length, buffer);
    value = picture;
  }

  void prefetch_records(std::span<const std::size_t> numbers) const {
    thread_local read_buffer buffer;
    range_joiner ranges{file_};
    range_joiner seek_ranges{file_};
    for_each_run(numbers, [&](std::size_t first, std::size_t last) {
      buffer.clear();
      const index_entry front = entry_of(first, buffer);
      const index_entry back = last == first ? front : entry_of(last, buffer);
      if (last != first) {
        file_.prefetch(entry_offset(first), entry_offset(last + 1) - entry_offset(first));
      }
      const std::uint64_t length = back.offset + back.size - front.offset;
      if (lies_within(front.offset, length, sections[records].size)) {
        ranges.add(sections[records].offset + front.offset, length);
      }
      if (seek.size == 0) return;
      const auto [seek_offset, seek_length] = seek_range(first, last, buffer);
      if (seek_length != 0) seek_ranges.add(seek_offset, seek_length);
    });
    ranges.flush();
    seek_ranges.flush();
  }

  /// Calls `visit(first, last)` for each stretch of consecutive numbers that the file has.
  template <class Visit>
  void for_each_run(std::span<const std::size_t> numbers, const Visit& visit) const {
    for (std::size_t i = 0; i < numbers.size();) {
      const std::size_t first = numbers[i++];
      if (first >= start.record_count) continue;
      std::size_t end = first + 1;
      for (; i < numbers.size() && numbers[i] == end && end < start.record_count; ++i) ++end;
      visit(first, end - 1);
    }
  }

  [[noreturn, gnu::cold]] void refuse(std::size_t number, std::string_view cause) const {
    fail(errc::corrupt, name_of(number), " is damaged: ", cause);
  }

  // Its checksum is out of reach, but a record that is truly so large ends where the next starts.
  [[noreturn, gnu::cold]] void refuse_size(std::size_t number, const index_entry& entry,
                                           read_buffer& buffer) const {
    const bool is_last = number + 1 == start.record_count;
    const std::uint64_t end =
        is_last ? sections[records].size : entry_of(number + 1, buffer).offset;
    if (entry.offset + entry.size != end) refuse(number, "its index entry is impossible");
    fail(errc::limit_exceeded, name_of(number), " has ", entry.size,
         " bytes; raise `max_record_bytes` from ", max_record_bytes_, " to read it");
  }

  File file_;
  std::size_t max_record_bytes_;
};

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_FILE_HPP
