// The limits on what a .mill file holds.
#ifndef MILLRACE_RECORD_LIMITS_HPP
#define MILLRACE_RECORD_LIMITS_HPP

#include <cstddef>

namespace millrace::inline v1 {

/// Limits on the memory that a file can make its reader take. Past them: `errc::limit_exceeded`,
/// from the writer too.
struct reader_options {
  std::size_t max_record_bytes = std::size_t{1} << 30U;
  std::size_t max_schema_bytes = std::size_t{64} << 20U;  ///< Each of fields, classes, metadata.
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_LIMITS_HPP
