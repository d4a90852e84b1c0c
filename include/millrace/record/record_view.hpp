// One record as a source returns it, and the caller's memory that it may live in.
#ifndef MILLRACE_RECORD_RECORD_VIEW_HPP
#define MILLRACE_RECORD_RECORD_VIEW_HPP

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/core/detail/scratch.hpp"
#include "millrace/core/error.hpp"
#include "millrace/core/memory.hpp"
#include "millrace/record/field_value.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1 {

/// A value for each field. Valid while its source lives and until its `read_buffer` is used again.
class record_view {
 public:
  record_view(const schema& described, std::span<const field_value> values) noexcept
      : schema_{&described}, values_{values} {}

  [[nodiscard]] std::size_t size() const noexcept { return values_.size(); }
  [[nodiscard]] std::span<const field_value> values() const noexcept { return values_; }

  [[nodiscard]] const field_value& operator[](std::size_t position) const {
    if (position >= size()) {
      detail::fail(errc::invalid_argument, "there is no field ", position, "; the fields are ",
                   schema_->summary());
    }
    return values_[position];
  }

  /// Searches the schema. In a hot loop, find the position once with `schema::index_of`.
  [[nodiscard]] const field_value& operator[](std::string_view name) const {
    return values_[schema_->index_of(name)];
  }

 private:
  const schema* schema_;
  std::span<const field_value> values_;
};

/// Scratch memory for reading one record at a time. Keep one for each thread: once it has grown
/// to fit, reading allocates nothing. Its functions are for those who write a source.
class read_buffer {
 public:
  /// Begins a record: takes back all memory, and returns the values for the source to assign.
  std::span<field_value> start(std::size_t fields) {
    clear();
    if (values_.size() < fields) values_.resize(fields);
    return {values_.data(), fields};
  }

  /// Uninitialised memory, aligned to 64 bytes, that stays in place until `start` or `clear`.
  std::span<std::byte> allocate(std::size_t bytes) {
    if (used_ == blocks_.size()) blocks_.emplace_back();
    detail::scratch_buffer& block = blocks_[used_++];
    // Room to spare, or each slightly larger record would allocate again.
    if (bytes > block.capacity()) block.reserve(std::max(bytes, bytes + bytes / 2));
    return {block.reserve(bytes), bytes};
  }

  /// Takes back all that `allocate` gave, for reuse.
  void clear() noexcept { used_ = 0; }

 private:
  std::vector<field_value> values_;
  std::vector<detail::scratch_buffer> blocks_;
  std::size_t used_ = 0;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_RECORD_VIEW_HPP
