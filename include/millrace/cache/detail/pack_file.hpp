// A pack: one file of a cache that holds many small values.
#ifndef MILLRACE_CACHE_DETAIL_PACK_FILE_HPP
#define MILLRACE_CACHE_DETAIL_PACK_FILE_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/core/detail/arithmetic.hpp"

namespace millrace::inline v1::detail {

/// A pack file holds its values, then a `pack_row` for each, then a `pack_footer`.
struct pack_row {
  digest key;
  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t checksum;
  std::uint64_t note;  ///< The caller's own, available without reading the value.
};

struct pack_footer {
  std::uint64_t rows;
  digest checksum;
};

/// The rows of a pack file; none if they are damaged.
inline std::vector<pack_row> read_pack_rows(const file& pack) {
  const std::uint64_t size = pack.size();
  if (size < sizeof(pack_footer)) return {};
  const std::uint64_t end = size - sizeof(pack_footer);
  pack_footer footer{};
  pack.read(end, std::as_writable_bytes(std::span{&footer, 1}));
  if (footer.rows > end / sizeof(pack_row)) return {};
  std::vector<pack_row> rows(footer.rows);
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span{rows});
  pack.read(end - bytes.size(), bytes);
  const auto is_inside = [&](const pack_row& row) {
    return lies_within(row.offset, row.size, end);
  };
  if (hash(bytes) != footer.checksum || !std::all_of(rows.begin(), rows.end(), is_inside))
    rows.clear();
  return rows;
}

/// A pack file in the making.
class pack_draft {
 public:
  pack_draft(const cache_folder& store, entry_name name)
      : name_{std::move(name)},
        writing_{store.begin_writing()},
        file_{store.path_of(name_), file_use::checksummed} {}

  [[nodiscard]] const entry_name& name() const noexcept { return name_; }
  [[nodiscard]] std::span<const pack_row> rows() const noexcept { return rows_; }

  /// Makes room for a row's value, and returns its offset.
  std::uint64_t add(pack_row row) {
    row.offset = std::exchange(size_, size_ + row.size);
    return rows_.emplace_back(row).offset;
  }

  /// Safe from many threads, also during `add`.
  void write(std::uint64_t offset, std::span<const std::byte> value) const {
    file_.contents().write(offset, value);
  }

  /// Returns the file's size.
  std::uint64_t publish() {
    const std::span<const std::byte> bytes = std::as_bytes(std::span{rows_});
    write(size_, bytes);
    write(size_ + bytes.size(), bytes_of_value(pack_footer{rows_.size(), hash(bytes)}));
    file_.publish();
    return size_ + bytes.size() + sizeof(pack_footer);
  }

 private:
  entry_name name_;
  std::unique_ptr<file_lock> writing_;
  atomic_file file_;
  std::vector<pack_row> rows_;
  std::uint64_t size_ = 0;  // Of the values.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_CACHE_DETAIL_PACK_FILE_HPP
