// MXNet's RecordIO. A record is any bytes; those of im2rec are a header, labels and an image.
#ifndef MILLRACE_FORMATS_RECORDIO_HPP
#define MILLRACE_FORMATS_RECORDIO_HPP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "millrace/core/folder.hpp"
#include "millrace/formats/foreign_file.hpp"
#include "millrace/formats/recordio_scan.hpp"
#include "millrace/formats/scan_index.hpp"
#include "millrace/image/format.hpp"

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

/// What a record would be with a header and without, since nothing marks which it is.
struct clues {
  std::uint32_t label_count = 0;
  bool fits_header = false;
  bool likely_header = false;
  bool whole_label = false;
  bool only_labels = false;
  bool image_after_header = false;
  bool image_at_start = false;

  static clues of(const entry& record, scanner& source, read_buffer& buffer) {
    buffer.clear();
    const auto joined =
        record.is_split()
            ? contents_of(record, source.bytes(record.offset, record.stored_size, "a record"),
                          buffer)
            : std::span<const std::byte>{};
    const auto peek = [&](std::size_t at) {
      const std::size_t count = std::min<std::size_t>(32, record.length - at);
      return record.is_split()
                 ? joined.subspan(at, count)
                 : source.bytes(record.offset + sizeof(frame) + at, count, "a record");
    };
    const auto image_at = [&](std::size_t at) {
      return sniff_format(peek(at)) != image_format::other;
    };
    const auto header = image_header::of(peek(0), record.length);
    if (!header) return {.image_at_start = image_at(0)};
    return {.label_count = header->label_count,
            .fits_header = true,
            .likely_header = header->second_id == 0,
            .whole_label =
                std::abs(header->label) < 0x1p62F && std::trunc(header->label) == header->label,
            .only_labels = header->label_count != 0 && header->size_with_labels() == record.length,
            .image_after_header = image_at(header->size_with_labels())};
  }
};

/// What holds for all of a file's samples.
struct summary {
  std::uint64_t label_count = 0;  ///< 0 if each has only its header's; `varying` if they differ.
  std::uint16_t has_headers = 0;
  std::uint16_t has_images = 0;
  std::uint32_t has_fractions = 0;
};

inline scan_index scan(scanner& source, input_file* list) {
  std::vector<entry> records;
  std::vector<clues> found;
  read_buffer buffer;
  for (std::uint64_t at = 0; at < source.size(); at += records.back().stored_size) {
    source.reached(at);
    records.push_back(scan_record(source, at));
    found.push_back(clues::of(records.back(), source, buffer));
  }
  std::vector<std::size_t> order(records.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  if (list != nullptr) order = listed_order(list->scan(), records, source.name());

  const auto most = [&](const auto& holds) {
    return 2 * static_cast<std::size_t>(std::ranges::count_if(found, holds)) > found.size();
  };
  summary all;
  all.has_headers = most(&clues::likely_header) || most(&clues::image_after_header);
  all.has_images =
      all.has_headers
          ? most([](const clues& each) { return each.image_after_header || each.only_labels; }) &&
                std::ranges::any_of(found, &clues::image_after_header)
          : most(&clues::image_at_start);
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

class reader final : public foreign_file {
 public:
  explicit reader(input_file& input) : foreign_file{input} {
    const auto list_path = std::filesystem::path{input.named()}.replace_extension(".idx");
    if (list_path != input.named() && stamp_of(list_path)) {
      input_file list = input.companion(list_path);
      depend_on(list);
      index_ = index_once(input, cache_key{"recordio-index"}.add("idx", list.content()),
                          [&] { return scan(input.scan(), &list); });
    } else {
      index_ = index_once(input, cache_key{"recordio-index"},
                          [&] { return scan(input.scan(), nullptr); });
    }
    samples_ = index_.array<entry>(0);
    all_ = index_.array<summary>(1).front();
    describe({fields_for(all_)}, samples_.size());
  }

 private:
  static std::vector<field> fields_for(const summary& all) {
    std::vector<field> list{all.has_images ? field::image("image") : field::bytes("data")};
    if (!all.has_headers) return list;
    list.push_back(all.has_fractions ? field::real("label") : field::integer("label"));
    list.push_back(field::integer("id"));
    if (all.label_count != 0) list.push_back(field::array<float>("labels", {all.label_count}));
    return list;
  }

  byte_range range_of(std::size_t index, read_buffer& /*unused*/) const override {
    return {samples_[index].offset, samples_[index].stored_size};
  }

  void read(std::size_t index, std::span<field_value> values, read_buffer& buffer) const override {
    const entry& record = samples_[index];
    auto contents = contents_of(record, bytes(range_of(index, buffer), buffer), buffer);
    if (all_.has_headers) {
      const auto header = image_header::of(contents, contents.size());
      if (!header) damaged(index, record.offset, "it has changed since the file was opened");
      values[1] = all_.has_fractions ? field_value{double{header->label}}
                                     : field_value{std::llround(header->label)};
      values[2] = header->id;
      if (all_.label_count != 0) {
        const std::size_t count = std::max<std::size_t>(header->label_count, 1);
        const std::size_t at = header->label_count == 0 ? 4 : sizeof(image_header);
        values[3] = aligned_array(element_type::float32, {&count, 1},
                                  contents.subspan(at, count * sizeof(float)), buffer);
      }
      contents = contents.subspan(header->size_with_labels());
    }
    values[0] = all_.has_images ? field_value{stored_image{contents}} : field_value{contents};
  }

  scan_index index_;
  std::span<const entry> samples_;
  summary all_;
};

}  // namespace millrace::inline v1::detail::recordio

#endif  // MILLRACE_FORMATS_RECORDIO_HPP
