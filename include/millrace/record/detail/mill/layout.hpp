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
  std::vector<section> unknown_sections = {};
  schema described = {};
  std::size_t head_bytes = 0;
};

/// Whether `bytes` are those that `entry` promises for record `number`.
bool matches_checksum(std::uint64_t number, const index_entry& entry,
                      std::span<const std::byte> bytes) noexcept;

}  // namespace millrace::inline v1::detail::mill

#endif  // MILLRACE_RECORD_DETAIL_MILL_LAYOUT_HPP
