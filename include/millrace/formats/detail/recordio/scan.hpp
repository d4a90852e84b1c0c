// Working out what a .rec file's records hold, since nothing in the file says.
#ifndef MILLRACE_FORMATS_DETAIL_RECORDIO_SCAN_HPP
#define MILLRACE_FORMATS_DETAIL_RECORDIO_SCAN_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "millrace/formats/detail/recordio/frames.hpp"
#include "millrace/formats/detail/scan_index.hpp"
#include "millrace/image/detail/formats/sniff.hpp"

namespace millrace::inline v1::detail::recordio {

struct image_header {
  std::uint32_t label_count;  ///< Of those that follow. If 0, `label` is the only one.
  float label;
  std::int64_t id;
  std::int64_t second_id;

  [[nodiscard]] std::size_t size_with_labels() const {
    return sizeof(image_header) + sizeof(float) * label_count;
  }

  /// The header that `contents` start with, if they are long enough for it and its labels.
  static std::optional<image_header> of(std::span<const std::byte> contents, std::size_t length) {
    if (contents.size() < sizeof(image_header)) return std::nullopt;
    auto header = load_unaligned<image_header>(contents.data());
    if (header.size_with_labels() > length) return std::nullopt;
    if (header.label_count != 0) header.label = load_unaligned<float>(&contents[sizeof header]);
    return header;
  }
};

/// What a record would be with a header, and without.
struct clues {
  std::uint32_t label_count = 0;
  bool fits_header = false;
  bool likely_header = false;
  bool whole_label = false;
  bool only_labels = false;
  bool image_after_header = false;
  bool image_at_start = false;
};

inline clues examine(const entry& record, scanner& source, read_buffer& buffer) {
  std::span<const std::byte> joined;
  if (record.is_split()) {
    buffer.clear();
    joined =
        contents_of(record, source.bytes(record.offset, record.stored_size, "a record"), buffer);
    if (joined.size() != record.length) source.corrupt(record.offset, "the file is changing");
  }
  const auto peek = [&](std::size_t at) {
    const std::size_t count = std::min<std::size_t>(32, record.length - at);
    if (record.is_split()) return joined.subspan(at, count);
    return source.bytes(record.offset + sizeof(frame) + at, count, "a record");
  };
  const auto image_at = [&](std::size_t at) {
    return sniff_format(peek(at)) != image_format::other;
  };

  const auto header = image_header::of(peek(0), record.length);
  if (!header) return {.image_at_start = image_at(0)};
  const float label = header->label;
  return {.label_count = header->label_count,
          .fits_header = true,
          .likely_header = header->second_id == 0,
          .whole_label = std::abs(label) < 0x1p62F && std::trunc(label) == label,
          .only_labels = header->label_count != 0 && header->size_with_labels() == record.length,
          .image_after_header = image_at(header->size_with_labels())};
}

/// What holds for all of a file's samples. It has no padding, since the index stores its bytes.
struct summary {
  std::uint64_t label_count = 0;  ///< 0 if each has only its header's; `varying` if they differ.
  std::uint16_t has_headers = 0;
  std::uint16_t has_images = 0;
  std::uint32_t has_fractions = 0;

  [[nodiscard]] bool allows(const image_header& header) const noexcept {
    return label_count == varying || label_count == header.label_count;
  }
};

/// Decides by majority, so that a few damaged records are reported and do not change the fields.
inline summary vote(std::span<const clues> records) {
  const auto count = [&](bool clues::*clue) { return std::ranges::count_if(records, clue); };
  const auto all = std::ssize(records);
  const auto images = count(&clues::image_after_header);
  if (2 * images <= all && 2 * count(&clues::likely_header) <= all) {
    return {.has_images = 2 * count(&clues::image_at_start) > all};
  }
  return {.has_headers = true, .has_images = 2 * images > all - count(&clues::only_labels)};
}

/// The index: the samples' entries, and a summary. `list` is the .idx, if there is one.
inline scan_index scan(scanner& source, scanner* list) {
  std::vector<entry> records;
  std::vector<clues> found;
  read_buffer buffer;
  for (std::uint64_t at = 0; at < source.size(); at += records.back().stored_size) {
    source.reached(at);
    records.push_back(scan_record(source, at));
    found.push_back(examine(records.back(), source, buffer));
  }
  std::vector<std::size_t> order(records.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  if (list != nullptr) order = listed_order(*list, records, source.name());

  summary all = vote(found);
  std::vector<entry> samples;
  for (const std::size_t position : order) {
    if (const clues& each = found[position]; all.has_headers) {
      if (!each.fits_header) {
        source.corrupt(records[position].offset, "a record is too short for its header and labels");
      }
      if (all.has_images && each.only_labels) continue;  // A face dataset's table of identities.
      const bool agrees = samples.empty() || all.label_count == each.label_count;
      all.label_count = agrees ? each.label_count : varying;
      all.has_fractions |= each.whole_label ? 0U : 1U;
    }
    samples.push_back(records[position]);
  }
  return scan_index::of(samples, std::array{all});
}

}  // namespace millrace::inline v1::detail::recordio

#endif  // MILLRACE_FORMATS_DETAIL_RECORDIO_SCAN_HPP
