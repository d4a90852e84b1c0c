// The Source policy: numbered records that share a schema.
#ifndef MILLRACE_RECORD_SOURCE_HPP
#define MILLRACE_RECORD_SOURCE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/record/record_view.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1 {

// Movability is asked last: for a class made from an any_source, it depends on this very concept.

/// A dataset. Every call is `const` and safe from many threads, each with a buffer of its own.
///
///     size()               the number of records
///     schema()             a reference that lasts as long as the source
///     read(index, buffer)  a view into the source's own memory or into `buffer`
///     identity()           a digest that changes when the records do
///
/// It may also have:
///
///     prefetch(indices)    see `millrace::prefetch`
///     fingerprint()        a quick digest that need not notice an edit, if `identity()` is slow
///     stored_bytes()       about how many bytes reading every record takes from storage
///     check_unchanged(indices)  throws if a file that holds those records has been written to
///     record_name(index)   how a message names a record, like "record 7 of train.mill"
///     inputs()             the absolute paths of its files, which no job may then write over
///     is_remote()          whether any record is on a server, so that reads are best large and
///     early
///
/// Millrace's own sources are handles: a copy is cheap, and keeps the files open.
template <class Source>
concept source = requires(const Source& data, std::size_t index, read_buffer& buffer) {
  { data.size() } -> std::convertible_to<std::size_t>;
  { data.schema() } -> std::same_as<const schema&>;
  { data.read(index, buffer) } -> std::same_as<record_view>;
  { data.identity() } -> std::convertible_to<digest>;
} && std::move_constructible<Source>;

/// Announces records that will soon be read, in any order. Those that are neighbours both in
/// `indices` and in the file are fetched in large reads, so pass a whole run in one call.
/// It is only a hint: indices out of range and damaged records are left for `read` to report.
template <source Source>
void prefetch(const Source& data, std::span<const std::size_t> indices) {
  if constexpr (requires { data.prefetch(indices); }) data.prefetch(indices);
}

namespace detail {

// The optional members, or what stands in for them.

template <source Source>
digest fingerprint(const Source& data) {
  if constexpr (requires { data.fingerprint(); }) {
    return data.fingerprint();
  } else {
    return data.identity();
  }
}

template <source Source>
std::uint64_t stored_bytes(const Source& data) {
  if constexpr (requires { data.stored_bytes(); }) {
    return data.stored_bytes();
  } else {
    return 0;
  }
}

template <source Source>
void check_unchanged(const Source& data, [[maybe_unused]] std::span<const std::size_t> indices) {
  if constexpr (requires { data.check_unchanged(indices); }) data.check_unchanged(indices);
}

template <source Source>
std::string record_name(const Source& data, std::size_t index) {
  if constexpr (requires { data.record_name(index); }) {
    return data.record_name(index);
  } else {
    return concat("record ", index);
  }
}

template <source Source>
std::vector<std::string> inputs(const Source& data) {
  if constexpr (requires {
                  { data.inputs() } -> std::same_as<std::vector<std::string>>;
                }) {
    return data.inputs();
  } else {
    return {};
  }
}

template <source Source>
bool is_remote(const Source& data) {
  if constexpr (requires { data.is_remote(); }) {
    return data.is_remote();
  } else {
    return false;
  }
}

/// How many `any_source`s lie within each other in `data`.
template <source Source>
std::size_t nesting(const Source& data) {
  if constexpr (requires { data.nesting(); }) {
    return data.nesting();
  } else {
    return 0;
  }
}

inline std::vector<std::string> joined(std::vector<std::string> first,
                                       const std::vector<std::string>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// How a message names a whole source: as its records' names do, or else as `otherwise`.
template <source Source>
std::string source_name(const Source& data, const std::string& otherwise) {
  constexpr std::string_view lead = "record 0 of ";
  const std::string first = data.size() == 0 ? "" : detail::record_name(data, 0);
  return first.starts_with(lead) ? first.substr(lead.size()) : otherwise;
}

/// Refuses an index that `dataset`, of `size` records, lacks.
inline void check_index(std::size_t index, std::size_t size, std::string_view dataset) {
  if (index >= size) {
    fail(errc::invalid_argument, "there is no record ", index, " in ", dataset, ", which has ",
         size);
  }
}

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_SOURCE_HPP
