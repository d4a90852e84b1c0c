// The framing of MXNet's RecordIO: finding a .rec file's records, and ordering them by its .idx.
#ifndef MILLRACE_FORMATS_DETAIL_RECORDIO_FRAMES_HPP
#define MILLRACE_FORMATS_DETAIL_RECORDIO_FRAMES_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/core/detail/text.hpp"
#include "millrace/formats/detail/scanner.hpp"
#include "millrace/record/record_view.hpp"

namespace millrace::inline v1::detail::recordio {

inline constexpr std::string_view magic = "\x0a\x23\xd7\xce";
inline constexpr std::size_t max_length = (std::size_t{1} << 29U) - 1;

/// Precedes each part. The writer splits a record wherever it holds the magic, and drops that.
struct frame {
  std::uint32_t mark;
  std::uint32_t word;

  [[nodiscard]] bool has_magic() const {
    return mark == load_unaligned<std::uint32_t>(magic.data());
  }
  [[nodiscard]] std::size_t length() const { return word & max_length; }
  [[nodiscard]] std::size_t stored_size() const { return sizeof(frame) + round_up(length(), 4); }
  // 0 is a whole record; 1, 2 and 3 are a first, a middle and a last part.
  [[nodiscard]] unsigned flag() const { return word >> 29U; }
  [[nodiscard]] bool begins() const { return flag() <= 1; }
  [[nodiscard]] bool ends() const { return flag() == 0 || flag() == 3; }
};

struct entry {
  std::uint64_t offset;
  std::uint32_t stored_size;  ///< With its frames and padding.
  std::uint32_t length;       ///< Once its parts are joined.

  [[nodiscard]] bool is_split() const { return stored_size != sizeof(frame) + round_up(length, 4); }
};

/// The contents of a record from its stored bytes: in place, or in `buffer` if it is split.
/// Shorter than `record.length` if the bytes are no longer what the scan saw.
inline std::span<const std::byte> contents_of(const entry& record,
                                              std::span<const std::byte> stored,
                                              read_buffer& buffer) {
  if (!record.is_split()) return stored.subspan(sizeof(frame), record.length);
  const std::span<std::byte> joined = buffer.allocate(stored.size());
  auto end = joined.begin();
  for (auto rest = stored; rest.size() >= sizeof(frame);) {
    const auto part = load_unaligned<frame>(rest.data());
    if (part.stored_size() > rest.size()) break;
    if (!part.begins()) end = std::ranges::copy(std::as_bytes(std::span{magic}), end).out;
    end = std::ranges::copy(rest.subspan(sizeof(frame), part.length()), end).out;
    rest = rest.subspan(part.stored_size());
  }
  return {joined.begin(), end};
}

inline entry scan_record(scanner& source, std::uint64_t start) {
  std::size_t length = 0;
  for (std::uint64_t at = start;;) {
    const auto part = source.value<frame>(at, "a record's frame");
    if (!part.has_magic()) source.corrupt(at, "no record starts here; the file is damaged");
    if (part.flag() > 3 || part.begins() != (at == start)) {
      source.corrupt(at, "the parts of a record are out of order");
    }
    source.require(at, part.stored_size(), "a record");
    length += part.length() + (part.begins() ? 0 : magic.size());
    if (length > max_length) source.corrupt(start, "a record is longer than RecordIO allows");
    const std::uint64_t end = at + sizeof(frame) + part.length();
    at += part.stored_size();
    if (!is_blank(source.text(end, at - end, "padding"))) {
      source.corrupt(end, "a record runs past its length");
    }
    if (part.ends()) {
      return {start, static_cast<std::uint32_t>(at - start), static_cast<std::uint32_t>(length)};
    }
  }
}

/// The positions among `records`, which are in file order, of those that the lines of an .idx list.
/// Each line is a key, a tab and an offset. A cut .idx would lose records, so all must be there.
inline std::vector<std::size_t> listed_order(scanner& list, std::span<const entry> records,
                                             std::string_view rec_name) {
  constexpr std::size_t longest_line = 4096;
  std::vector<std::size_t> order;
  std::vector<bool> listed(records.size());
  for (std::uint64_t at = 0, next = 0; at < list.size(); at = next) {
    std::string_view line = list.text(at, std::min(longest_line, list.size() - at), "a line");
    line = line.substr(0, line.find('\n'));
    next = at + line.size() + 1;
    if (line = without_outer_space(line); line.empty()) continue;
    const auto offset = parse_number<std::uint64_t>(line.substr(line.rfind('\t') + 1));
    if (!offset || line.find('\t') == std::string_view::npos) {
      list.corrupt(at, "a line is not a key, a tab and an offset");
    }
    const auto found = std::ranges::lower_bound(records, *offset, {}, &entry::offset);
    if (found == records.end() || found->offset != *offset) {
      list.corrupt(at, "no record starts at offset ", *offset, " of ", rec_name,
                   "; one of the two files is cut short or damaged");
    }
    order.push_back(static_cast<std::size_t>(found - records.begin()));
    if (listed[order.back()]) list.corrupt(at, "offset ", *offset, " is listed twice");
    listed[order.back()] = true;
  }
  if (order.size() != records.size()) {
    list.corrupt(list.size(), "it ends after ", order.size(), " of the ", records.size(),
                 " records of ", rec_name, "; move it away to read them all");
  }
  return order;
}

}  // namespace millrace::inline v1::detail::recordio

#endif  // MILLRACE_FORMATS_DETAIL_RECORDIO_FRAMES_HPP
