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
#include <vector>

#include "millrace/copy/copy.hpp"
#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/core/os/atomic_file.hpp"
#include "millrace/record/detail/mill/format.hpp"
#include "millrace/record/detail/mill/record.hpp"
#include "millrace/record/detail/mill/schema.hpp"

namespace millrace::inline v1::detail::mill {

class output {
 public:
  output(const std::filesystem::path& path, const std::vector<field>& described)
      : file_{path}, head_(head_size(described)) {
    append(bytes_of_value(header{}));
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
    index_.push_back(entry);
  }

  digest finish(const schema& described) {
    section_table table;
    table[records] = {
        section_names[records], required, sizeof(header), position() - sizeof(header), {}};
    const auto add_section = [&](known_section which, const auto& append_contents) {
      const std::uint64_t begin = position();
      hasher sum;
      append_contents(sum);
      table[which] = {section_names[which], required, begin, position() - begin, sum.result()};
    };
    add_section(index, [&](hasher& sum) {
      for (const index_entry& entry : index_) append(bytes_of_value(entry), sum);
    });
    add_section(fields, [&](hasher& sum) { append(bytes_of_text(encode_fields(described)), sum); });
    add_section(classes,
                [&](hasher& sum) { append(bytes_of_text(encode_classes(described)), sum); });
    add_section(metadata,
                [&](hasher& sum) { append(bytes_of_text(encode_metadata(described)), sum); });
    append(bytes_of_value(table));
    flush();

    header start{magic, version, known_sections, position(), index_.size(), content_digest(table),
                 {}};
    start.checksum = header_checksum(start, bytes_of_value(table));
    file_.contents().write(0, bytes_of_value(start));
    file_.publish();
    return start.content;
  }

 private:
  // Writes of whole, aligned huge pages let the page cache keep the file in huge pages, which
  // makes random reads through a mapping faster.
  static constexpr std::size_t block_bytes = huge_page;

  [[nodiscard]] std::uint64_t position() const noexcept { return file_.appended() + filled_; }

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
  scratch_buffer block_;
  std::size_t filled_ = 0;
  std::vector<std::byte> head_;
  std::deque<index_entry> index_;  // Unlike a vector, it never holds two copies while it grows.
};

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_OUTPUT_HPP
