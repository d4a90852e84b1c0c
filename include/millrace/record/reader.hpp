// Reading a .mill file.
#ifndef MILLRACE_RECORD_READER_HPP
#define MILLRACE_RECORD_READER_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "millrace/core/hash.hpp"
#include "millrace/core/policy.hpp"
#include "millrace/record/detail/file_watch.hpp"
#include "millrace/record/detail/mill/file.hpp"
#include "millrace/record/limits.hpp"
#include "millrace/record/mapped.hpp"
#include "millrace/record/source.hpp"
#include "millrace/record/storage.hpp"
#include "millrace/record/verify.hpp"

namespace millrace::inline v1 {

/// Compares each record with its checksum whenever it is read.
struct checked {};

/// Skips records' checksums. Damage can then give wrong values, but never a stray access.
struct trusted {};

template <class Integrity>
concept integrity = std::same_as<Integrity, checked> || std::same_as<Integrity, trusted>;

namespace detail {

template <class Policy>
struct is_storage : std::bool_constant<storage<Policy>> {};

template <class Policy>
struct is_integrity : std::bool_constant<integrity<Policy>> {};

}  // namespace detail

/// A .mill file as a source. Opening checks the header and the schema, and takes the same time
/// and memory for any number of records. Copies share the open file.
template <storage Storage = mapped, integrity Integrity = checked>
class record_reader {
 public:
  using storage_type = Storage;
  using integrity_type = Integrity;

  /// `policies` are a Storage and an Integrity, each optional, in any order.
  template <class... Policies>
  explicit record_reader(const std::filesystem::path& path, const reader_options& options = {},
                         const Policies&... policies)
      : watch_{std::make_shared<const detail::file_watch>(path)},
        file_{std::make_shared<const open_file>(
            path, detail::policy_among<Storage>(policies...).open(path), options.max_record_bytes,
            options.max_schema_bytes)} {
    static_assert(detail::policies_fit<Policies...>::template among<Storage, Integrity>,
                  "millrace::record_reader: after the options come at most one storage and one "
                  "integrity (checked or trusted)");
  }

  // No move operations: a moved-from reader stays usable.
  record_reader(const record_reader&) = default;
  record_reader& operator=(const record_reader&) = default;
  ~record_reader() = default;

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return file_->path; }
  [[nodiscard]] std::size_t size() const noexcept { return file_->start.record_count; }
  [[nodiscard]] const millrace::schema& schema() const noexcept { return file_->described; }
  [[nodiscard]] std::uint64_t file_bytes() const noexcept { return file_->start.file_size; }
  /// The same, less any seek indexes.
  [[nodiscard]] std::uint64_t stored_bytes() const noexcept { return file_->stored_bytes; }
  [[nodiscard]] std::string record_name(std::size_t index) const { return file_->name_of(index); }

  /// The content digest that the file stores. Only `verify` proves that the records match it.
  [[nodiscard]] digest identity() const noexcept { return file_->start.content; }

  /// `errc::corrupt`, naming the record, if it is damaged. Contents are aligned to 16 bytes.
  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const {
    return file_->template read<std::same_as<Integrity, checked>>(index, buffer);
  }

  /// See `millrace::prefetch`.
  void prefetch(std::span<const std::size_t> indices) const { file_->prefetch(indices); }

  /// `errc::mismatch` if the file has been written to since it was opened.
  void check_unchanged(std::span<const std::size_t> /*indices*/) const { watch_->check(); }

  [[nodiscard]] std::vector<std::string> inputs() const { return {watch_->path().native()}; }

  /// See `millrace::verify`.
  [[nodiscard]] verification verify(const verify_options& options,
                                    detail::executor_ref threads) const {
    return file_->verify(options, threads);
  }

 private:
  using open_file = detail::mill::open_file<detail::file_of<Storage>>;

  std::shared_ptr<const detail::file_watch> watch_;
  std::shared_ptr<const open_file> file_;
};

template <class First, class... Rest>
record_reader(std::filesystem::path, reader_options, First, Rest...)
    -> record_reader<detail::first_policy<detail::is_storage, mapped, First, Rest...>,
                     detail::first_policy<detail::is_integrity, checked, First, Rest...>>;

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_READER_HPP
