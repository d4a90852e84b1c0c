// Reads a JPEG's segments into a `frame`, and refuses those that contradict each other.
#ifndef MILLRACE_IMAGE_DETAIL_JPEG_FRAME_READER_HPP
#define MILLRACE_IMAGE_DETAIL_JPEG_FRAME_READER_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "millrace/core/detail/arithmetic.hpp"
#include "millrace/image/detail/jpeg/frame.hpp"
#include "millrace/image/detail/jpeg/segments.hpp"
#include "millrace/image/detail/jpeg/standard_tables.hpp"

namespace millrace::inline v1::detail::jpeg {

/// Each scan is a pass over the whole image. Encoders write about ten, and libjpeg at most 100.
inline constexpr std::size_t max_scans = 100;

class frame_reader {
 public:
  /// Reuses the memory of `result`.
  static void read(std::span<const std::byte> file, frame& result) {
    result.file = file;
    result.header = read_header(file);
    result.scans.clear();
    if (result.header.has_many_scans) check_scan_count(file);
    frame_reader{result}.read_segments();
  }

 private:
  static constexpr unsigned unread = 16;

  explicit frame_reader(frame& result) : frame_{result} {
    for (auto& bits : low_bits_) bits.fill(unread);
    read_huffman_tables(standard_huffman_tables());
  }

  /// Counts any after the image is complete too, which libjpeg would read.
  static void check_scan_count(std::span<const std::byte> file) {
    std::size_t scans = 0;
    segment_reader segments{file};
    while (const auto next = segments.next()) {
      if (next->code == start_of_scan && ++scans > max_scans) {
        fail(errc::limit_exceeded, "the JPEG is over the limit of ", max_scans, " scans");
      }
    }
  }

  void read_segments() {
    const std::span file = frame_.file;
    segment_reader segments{file};
    while (const auto next = segments.next()) {
      if (is_frame(next->code)) read_components(next->fields());
      if (next->code == huffman_tables) read_huffman_tables(*next);
      if (next->code == quantization_tables) read_quantizers(*next);
      if (next->code == restart_interval) restart_interval_ = next->fields().u16(2);
      if (next->code == jfif_data && next->bytes.size() >= 16) {
        is_jfif_ |= has_text_at(next->bytes, 2, {"JFIF\0", 5});
      }
      if (next->code == adobe_data && next->bytes.size() >= 14 &&
          has_text_at(next->bytes, 2, "Adobe")) {
        adobe_transform_ = next->fields().u8(13);
      }
      if (next->code != start_of_scan) continue;
      if (frame_.scans.empty()) frame_.colors = colors();
      read_scan(next->fields(), file.size() - segments.rest().size());
      if (finished_ < frame_.header.components * block_values) continue;
      // Whatever follows the last scan is no part of the image, and need not parse.
      frame_.has_end_marker = has_text_at(file, file.size() - 2, "\xFF\xD9") ||
                              (segments.skip_to_marker(), segments.found_end_marker());
      return;
    }
    // A progressive file may leave its finest detail out.
    if (!segments.found_end_marker()) image_bytes{file, "JPEG"}.cut_short();
    frame_.has_end_marker = true;
    for (std::size_t index = 0; index < frame_.header.components; ++index) {
      if (low_bits_[index][0] == unread) damaged("a component has no data");
    }
  }

  /// JPEG itself does not say. These are the conventions of JFIF and of Adobe.
  [[nodiscard]] color_space colors() const noexcept {
    using enum color_space;
    const std::span parts = frame_.components();
    if (parts.size() == 1) return grey;
    if (parts.size() == 4) return adobe_transform_.value_or(0) == 0 ? cmyk : ycck;
    if (is_jfif_) return ycbcr;
    if (adobe_transform_) return *adobe_transform_ == 0 ? rgb : ycbcr;
    return parts[0].id == 'R' && parts[1].id == 'G' && parts[2].id == 'B' ? rgb : ycbcr;
  }

  void read_components(const image_bytes& fields) {
    if (std::exchange(has_components_, true)) damaged("it has two frame headers");
    image_size most{1, 1};
    for (std::size_t index = 0; index < frame_.header.components; ++index) {
      const std::size_t at = 8 + 3 * index;
      image_size sampling{fields.u8(at + 1) >> 4U, fields.u8(at + 1) & 15U};
      if (sampling.empty() || std::max(sampling.width, sampling.height) > 4) {
        damaged("a component has an impossible sampling");
      }
      if (frame_.header.components == 1) sampling = {1, 1};
      frame_.component_list[index] = {fields.u8(at), sampling, fields.u8(at + 2)};
      most = {std::max(most.width, sampling.width), std::max(most.height, sampling.height)};
    }
    for (const component& each : frame_.components()) {
      if (most.width % each.sampling.width + most.height % each.sampling.height == 0) continue;
      fail(errc::unsupported, "the file is a JPEG whose components are sampled in a fractional ",
           "ratio, which Millrace does not decode");
    }
    frame_.max_sampling = most;
    frame_.mcus = blocks_of({1, 1});
  }

  /// The blocks that cover the image, for a component of that sampling.
  [[nodiscard]] image_size blocks_of(image_size sampling) const noexcept {
    const image_size pixels = frame_.header.info.size;
    return {ceil_div(pixels.width * sampling.width, block_side * frame_.max_sampling.width),
            ceil_div(pixels.height * sampling.height, block_side * frame_.max_sampling.height)};
  }

  /// A table that must lie within its segment.
  static std::span<const std::byte> table_in(const segment& tables, std::size_t at,
                                             std::size_t size) {
    if (!lies_within(at, size, tables.bytes.size())) damaged("a table is longer than its segment");
    return tables.bytes.subspan(at, size);
  }

  void read_huffman_tables(const segment& tables) {
    for (std::size_t at = 2; at < tables.bytes.size();) {
      const unsigned name = tables.fields().u8(at++);
      if ((name & ~0x13U) != 0) damaged("a Huffman table has an impossible number");
      std::size_t symbols = 0;
      for (const std::byte count : table_in(tables, at, huffman_code::longest)) {
        symbols += std::to_integer<std::size_t>(count);
      }
      if (symbols > 256) damaged("a Huffman table has too many codes");
      const huffman_table table = table_in(tables, at, huffman_code::longest + symbols);
      (name < 16 ? dc_tables_ : ac_tables_)[name & 3U] = table;
      at += table.size();
    }
  }

  void read_quantizers(const segment& tables) {
    for (std::size_t at = 2; at < tables.bytes.size();) {
      const unsigned name = tables.fields().u8(at++);
      if ((name & 15U) > 3) damaged("a quantisation table has an impossible number");
      quantizers_[name & 3U] = table_in(tables, at, (name < 16 ? 1 : 2) * block_values);
      at += quantizers_[name & 3U].size();
    }
  }

  void read_scan(const image_bytes& fields, std::size_t start) {
    scan& added = frame_.scans.emplace_back();
    added.start = start;
    added.restart_interval = restart_interval_;
    added.part_count = fields.u8(2);
    if (added.part_count == 0 || added.part_count > frame_.header.components ||
        fields.u16(0) != 6 + 2 * added.part_count) {
      damaged("a scan has a bad header");
    }
    // Some cameras write nonsense there in a sequential scan.
    const unsigned high_bit = frame_.header.progressive ? read_band(fields, added) : 0;
    for (std::size_t i = 0; i < added.part_count; ++i) {
      scan_part& part = added.part_list[i];
      part.component = component_named(fields.u8(3 + 2 * i), added.parts().first(i));
      const image_size sampling = frame_.component_list[part.component].sampling;
      const bool interleaved = added.part_count > 1;
      part.blocks = interleaved ? sampling : 1;
      added.per_frame_mcu = interleaved ? 1 : sampling;
      added.mcus = blocks_of(added.per_frame_mcu);
      note_progress(added, part.component, high_bit);
      if (!frame_.header.arithmetic) choose_tables(added, part, fields.u8(4 + 2 * i));
    }
  }

  /// Returns the bit down to which earlier scans must have come, or 0 if this is the first.
  static unsigned read_band(const image_bytes& fields, scan& added) {
    using enum scan_kind;
    const std::size_t at = 3 + 2 * added.part_count;
    const unsigned high_bit = fields.u8(at + 2) >> 4U;
    added.first = fields.u8(at);
    added.last = fields.u8(at + 1);
    added.low_bit = fields.u8(at + 2) & 15U;
    const bool is_dc = added.first == 0;
    const bool has_band =
        is_dc ? added.last == 0
              : added.first <= added.last && added.last < block_values && added.part_count == 1;
    if (!has_band || added.low_bit > 13 || (high_bit != 0 && high_bit != added.low_bit + 1)) {
      damaged("a scan has a bad header");
    }
    added.kind =
        is_dc ? (high_bit == 0 ? first_dc : finer_dc) : (high_bit == 0 ? first_ac : finer_ac);
    return high_bit;
  }

  /// Some writers give all components one id, and list them in order.
  [[nodiscard]] std::size_t component_named(unsigned id, std::span<const scan_part> taken) const {
    for (std::size_t index = 0; index < frame_.header.components; ++index) {
      const auto is_it = [&](const scan_part& part) { return part.component == index; };
      if (frame_.component_list[index].id == id && std::none_of(taken.begin(), taken.end(), is_it))
        return index;
    }
    damaged("a scan has a bad header");
  }

  void note_progress(const scan& added, std::size_t index, unsigned high_bit) {
    auto& bits = low_bits_[index];
    if (bits[0] == unread) take_quantizer(frame_.component_list[index]);
    for (unsigned place = added.first; place <= added.last; ++place) {
      if (bits[place] != (high_bit == 0 ? unread : high_bit)) damaged("its scans are out of order");
      bits[place] = static_cast<std::uint8_t>(added.low_bit);
    }
    if (bits[0] == unread) damaged("its scans are out of order");
    if (added.low_bit == 0) finished_ += added.last + 1 - added.first;
  }

  void take_quantizer(component& part) const {
    if (part.quantizer_number > 3 || quantizers_[part.quantizer_number].empty()) {
      damaged("a quantisation table is missing");
    }
    const std::span table = quantizers_[part.quantizer_number];
    const image_bytes values{table, "JPEG"};
    for (std::size_t i = 0; i < block_values; ++i) {
      part.quantizer[i] = static_cast<std::int16_t>(
          table.size() == block_values ? values.u8(i) : values.u16(2 * i));
    }
  }

  void choose_tables(const scan& added, scan_part& part, unsigned numbers) const {
    const auto chosen = [](const table_list& tables, unsigned number) {
      if (number > 3 || tables[number].empty()) damaged("a Huffman table is missing");
      return tables[number];
    };
    if (added.last != 0) part.ac = chosen(ac_tables_, numbers & 15U);
    if (added.kind != scan_kind::sequential && added.kind != scan_kind::first_dc) return;
    part.dc = chosen(dc_tables_, numbers >> 4U);
    for (const std::byte size : part.dc.subspan(huffman_code::longest)) {
      if (size > std::byte{15}) damaged("a Huffman table has a bad DC size");
    }
  }

  using table_list = std::array<std::span<const std::byte>, 4>;

  frame& frame_;
  table_list dc_tables_;
  table_list ac_tables_;
  table_list quantizers_;
  std::size_t restart_interval_ = 0;
  bool has_components_ = false;
  bool is_jfif_ = false;
  std::optional<unsigned> adobe_transform_;
  /// For each coefficient of each component, the lowest bit that a scan has given.
  std::array<std::array<std::uint8_t, block_values>, max_components> low_bits_{};
  std::size_t finished_ = 0;  ///< The coefficients that have their last bit.
};

}  // namespace millrace::inline v1::detail::jpeg

#endif  // MILLRACE_IMAGE_DETAIL_JPEG_FRAME_READER_HPP
