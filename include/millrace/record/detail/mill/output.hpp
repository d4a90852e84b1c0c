// A .mill file in the making: records as they come, then the other sections, then the header.
#ifndef MILLRACE_RECORD_DETAIL_MILL_OUTPUT_HPP
#define MILLRACE_RECORD_DETAIL_MILL_OUTPUT_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "millrace/copy/copy.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/record/detail/mill/format.hpp"
#include "millrace/record/detail/mill/record.hpp"
#include "millrace/record/detail/mill/schema.hpp"
#include "millrace/record/detail/mill/seek_spool.hpp"

namespace millrace::inline v1::detail::mill {

class output {
 public:
  output(const std::filesystem::path& path, const std::vector<field>& described)
      : file_{path}, seek_indexes_{path}, head_(head_size(described)) {
    append(bytes_of_value(header{}));
  }

  [[nodiscard]] std::size_t size_of_record(std::span<const field_value> values) const noexcept {
    std::size_t size = head_.size();
    for (const field_value& value : values) size += padded(value.bytes().size());
    return size;
  }

  /// `values` must fit `described`.
  void add(const std::vector<field>& described, std::span<const field_value> values) {
    static constexpr std::array<std::byte, alignment> zeros{};
    const std::uint64_t begin = position();
    hasher sum;
    encode_head(described, values, head_.data());
    append(head_, sum);
    for (const field_value& value : values) {
      const std::size_t length = value.bytes().size();
      append(value.bytes(), sum);
      append(std::span{zeros}.first(padded(length) - length), sum);
    }
    index_entry entry{begin - sizeof(header), position() - begin, {}};
    entry.checksum = record_checksum(index_.size(), entry, sum.result());
    seek_indexes_.add(index_.size(), values);
    index_.push_back(entry);
  }

  digest finish(const schema& described) {
    section_table table;
    table[records] = {
        section_names[records], required, sizeof(header), position() - sizeof(header), {}};
    const auto add_text = [&](known_section which, const std::string& text) {
      table[which] = add_section(section_names[which], required,
                                 [&](hasher& sum) { append(bytes_of_text(text), sum); });
    };
    table[index] = add_section(section_names[index], required, [&](hasher& sum) {
      for (const index_entry& entry : index_) append(bytes_of_value(entry), sum);
    });
    add_text(fields, encode_fields(described));
    add_text(classes, encode_classes(described));
    add_text(metadata, encode_metadata(described));
    std::vector<section> rows{table.begin(), table.end()};
    if (!seek_indexes_.empty()) {
      rows.push_back(add_section(seek_section_name, 0, [&](hasher& sum) {
        seek_indexes_.write(index_.size(),
                            [&](std::span<const std::byte> piece) { append(piece, sum); });
      }));
    }
    const auto row_bytes = std::as_bytes(std::span{rows});
    append(row_bytes);
    flush();

    header start{magic,      version,       static_cast<std::uint32_t>(rows.size()),
                 position(), index_.size(), content_digest(table),
                 {}};
    start.checksum = header_checksum(start, row_bytes);
    file_.contents().write(0, bytes_of_value(start));
    file_.publish();
    return start.content;
  }

 private:
  // Writes of whole, aligned huge pages let the page cache keep the file in huge pages, which
  // makes random reads through a mapping faster.
  static constexpr std::size_t block_bytes = huge_page;

  [[nodiscard]] std::uint64_t position() const noexcept { return file_.appended() + filled_; }

  section add_section(const tag& name, std::uint64_t flags,
                      function_ref<void(hasher&)> append_contents) {
    const std::uint64_t begin = position();
    hasher sum;
    append_contents(sum);
    return {name, flags, begin, position() - begin, sum.result()};
  }

  void append(std::span<const std::byte> bytes, hasher& sum) {
    sum.update(bytes);
    append(bytes);
  }

  void append(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const std::size_t count = std::min(bytes.size(), block_bytes - filled_);
      millrace::copy(block_.reserve(block_bytes) + filled_, bytes.data(), count);
      filled_ += count;
      bytes = bytes.subspan(count);
      if (filled_ == block_bytes) flush();
    }
  }

  void flush() {
    file_.append({block_.reserve(block_bytes), filled_});
    filled_ = 0;
  }

  atomic_file file_;
  seek_spool seek_indexes_;
  scratch_buffer block_;
  std::size_t filled_ = 0;
  std::vector<std::byte> head_;
  std::deque<index_entry> index_;  // Unlike a vector, it never holds two copies while it grows.
};

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_OUTPUT_HPP
