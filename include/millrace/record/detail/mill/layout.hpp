// All that a .mill file says before any record is read.
#ifndef MILLRACE_RECORD_DETAIL_MILL_LAYOUT_HPP
#define MILLRACE_RECORD_DETAIL_MILL_LAYOUT_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "millrace/core/detail/function_ref.hpp"
#include "millrace/core/error.hpp"
#include "millrace/record/detail/mill/format.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1::detail::mill {

/// Gives the file's bytes at (offset, length), valid until the next call.
using byte_reader = function_ref<std::span<const std::byte>(std::uint64_t, std::size_t)>;

/// Where a file's seek indexes lie. Only `verify` checks the section: each index checks itself.
struct seek_layout {
  std::uint64_t offset = 0;
  std::uint64_t size =
      0;  ///< Of the indexes alone, which their table follows. 0 if there are none.
  std::size_t field = 0;

  [[nodiscard]] std::uint64_t entry_offset(std::size_t number) const noexcept {
    return offset + size + number * sizeof(std::uint64_t);
  }
};

struct layout {
  /// Touches no index entry.
  static layout of(std::filesystem::path path, std::uint64_t size, byte_reader read,
                   std::size_t max_schema_bytes);

  /// Checks the sections whose checksums neither opening nor reading records has looked at.
  void check_other_sections(byte_reader read) const;

  template <class... Words>
  [[noreturn]] void damaged(const Words&... cause) const {
    fail(errc::corrupt, path.native(), " is damaged: ", cause...);
  }

  std::filesystem::path path;
  header start = {};
  section_table sections = {};
  std::vector<section> optional_sections = {};
  seek_layout seek = {};
  /// The size of the file without its seek indexes, which must not change how it is shuffled.
  std::uint64_t stored_bytes = 0;
  schema described = {};
  std::size_t head_bytes = 0;
};

/// Whether `bytes` are those that `entry` promises for record `number`.
bool matches_checksum(std::uint64_t number, const index_entry& entry,
                      std::span<const std::byte> bytes) noexcept;

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_LAYOUT_HPP
