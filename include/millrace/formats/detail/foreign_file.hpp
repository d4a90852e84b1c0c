// What the readers of other libraries' formats share. Each adds only where its records' values are.
#ifndef MILLRACE_FORMATS_DETAIL_FOREIGN_FILE_HPP
#define MILLRACE_FORMATS_DETAIL_FOREIGN_FILE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "millrace/core/error.hpp"
#include "millrace/formats/detail/file_identity.hpp"
#include "millrace/formats/detail/input.hpp"
#include "millrace/formats/detail/scanner.hpp"
#include "millrace/record/any_storage.hpp"
#include "millrace/record/source.hpp"

namespace millrace::inline v1::detail {

struct byte_range {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

class foreign_file {
 public:
  explicit foreign_file(input_file& input)
      : identity_{input},
        name_{input.scan().name()},
        watches_{input.watch()},
        stored_{input.open_stored()},
        is_remote_{input.scan().source().remote() != nullptr},
        max_record_bytes_{input.options().max_record_bytes} {}
  foreign_file(const foreign_file&) = delete;
  foreign_file& operator=(const foreign_file&) = delete;
  virtual ~foreign_file() = default;

 protected:
  /// Assigns a value for each field of a record that the file has.
  virtual void read(std::size_t index, std::span<field_value> values, read_buffer&) const = 0;

  /// The bytes that `read` will need. For a damaged record, any range.
  [[nodiscard]] virtual byte_range range_of(std::size_t index, read_buffer&) const = 0;

  /// The entry of a table that `range_of` reads, if it reads one.
  [[nodiscard]] virtual byte_range entry_of(std::size_t /*index*/) const { return {}; }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  [[nodiscard]] std::span<const std::byte> bytes(byte_range range, read_buffer& buffer) const {
    if (range.size > max_record_bytes_) {
      fail_at(errc::limit_exceeded, name_, range.offset, "a value has ", range.size,
              " bytes; raise `max_record_bytes` from ", max_record_bytes_, " to read it");
    }
    return stored_.read(range.offset, range.size, buffer);
  }

  template <class... Parts>
  [[noreturn]] void damaged(std::size_t index, std::uint64_t offset, const Parts&... cause) const {
    fail_at(errc::corrupt, name_, offset, "record ", index, " is damaged: ", cause...);
  }

  /// For what a scan ensures, and a kept index loses only if its bytes decay under their seal.
  void expect_of_index(bool holds) const {
    if (!holds) fail(errc::corrupt, "the cache's index of ", name_, " is damaged; clear the cache");
  }

  /// An array whose elements are aligned: in place if they happen to be, or else in `buffer`.
  static field_value aligned_array(element_type element, std::span<const std::size_t> shape,
                                   std::span<const std::byte> contents, read_buffer& buffer) {
    if (reinterpret_cast<std::uintptr_t>(contents.data()) % size_of(element) != 0) {
      const std::span<std::byte> moved = buffer.allocate(contents.size());
      std::copy(contents.begin(), contents.end(), moved.begin());
      contents = moved;
    }
    return field_value::array(element, shape, contents);
  }

  void describe(schema described, std::size_t count) {
    if (const std::string flaw = flaw_in(described.fields); !flaw.empty()) {
      fail_at(errc::unsupported, name_, 0, flaw);
    }
    schema_ = std::move(described);
    count_ = count;
  }

  [[nodiscard]] const std::vector<field>& fields() const noexcept { return schema_.fields; }

  /// Makes another file, such as the labels, part of this one's identity.
  void depend_on(input_file& companion) { identity_.add(companion.content()); }

  /// The same for one that `read` goes on reading.
  void read_also(input_file& companion) {
    depend_on(companion);
    watches_.push_back(companion.watch());
  }

 private:
  friend class foreign_source;

  file_identity identity_;
  std::string name_;
  std::vector<file_watch> watches_;
  any_file stored_;
  bool is_remote_;
  std::size_t max_record_bytes_;
  schema schema_;
  std::size_t count_ = 0;
};

/// A `foreign_file` as a Source.
class foreign_source {
 public:
  explicit foreign_source(std::shared_ptr<const foreign_file> opened) : file_{std::move(opened)} {}

  [[nodiscard]] std::size_t size() const noexcept { return file_->count_; }
  [[nodiscard]] const millrace::schema& schema() const noexcept { return file_->schema_; }
  [[nodiscard]] std::uint64_t stored_bytes() const { return file_->stored_.size(); }
  [[nodiscard]] digest identity() const { return file_->identity_.exact(); }
  [[nodiscard]] digest fingerprint() const { return file_->identity_.sampled(); }

  [[nodiscard]] std::string record_name(std::size_t index) const {
    return concat("record ", index, " of ", file_->name_);
  }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const {
    check_index(index, size(), file_->name_);
    const std::span<field_value> values = buffer.start(schema().fields.size());
    file_->read(index, values, buffer);
    return {schema(), values};
  }

  void prefetch(std::span<const std::size_t> indices) const {
    if (file_->is_remote_) prefetch_entries(indices);
    thread_local read_buffer buffer;
    range_joiner ranges{file_->stored_};
    for (const std::size_t index : indices) {
      if (index >= size()) continue;
      buffer.clear();
      const auto [offset, length] = file_->range_of(index, buffer);
      if (lies_within(offset, length, stored_bytes())) ranges.add(offset, length);
    }
    ranges.flush();
  }

  void check_unchanged(std::span<const std::size_t> /*indices*/) const {
    for (const file_watch& watch : file_->watches_) watch.check();
  }

 private:
  // All at once, so that the waits for them overlap.
  void prefetch_entries(std::span<const std::size_t> indices) const {
    range_joiner entries{file_->stored_};
    for (const std::size_t index : indices) {
      const auto [offset, length] = index < size() ? file_->entry_of(index) : byte_range{};
      entries.add(offset, length);
    }
    entries.flush();
  }

  std::shared_ptr<const foreign_file> file_;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_FORMATS_DETAIL_FOREIGN_FILE_HPP
