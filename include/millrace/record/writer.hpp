// Writing a .mill file.
#ifndef MILLRACE_RECORD_WRITER_HPP
#define MILLRACE_RECORD_WRITER_HPP

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "millrace/core/hash.hpp"
#include "millrace/record/field_value.hpp"
#include "millrace/record/limits.hpp"
#include "millrace/record/record_view.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1 {

namespace detail::mill {

class output;

}  // namespace detail::mill

/// Streams records into a new file, keeping 40 bytes for each. Nothing changes at the path until
/// `finish`, whatever fails. Equal input gives equal bytes. For one thread at a time.
class record_writer {
 public:
  /// It refuses what a reader with those `limits` would.
  record_writer(std::filesystem::path path, millrace::schema described,
                const reader_options& limits = {});
  record_writer(record_writer&&) noexcept;
  record_writer& operator=(record_writer&&) noexcept;
  ~record_writer();

  [[nodiscard]] const millrace::schema& schema() const noexcept { return schema_; }

  /// The number of records added.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Adds a record: a value for each field, in order. Values that do not fit are `errc::mismatch`,
  /// or past the limit `errc::limit_exceeded`, and the writer carries on without them. After any
  /// other failure it is closed.
  void add(std::span<const field_value> values);
  void add(std::initializer_list<field_value> values) {
    add(std::span{values.begin(), values.size()});
  }
  void add(const record_view& record) { add(record.values()); }

  /// For what is known only once the records have been seen.
  void set_classes(std::vector<std::string> names);
  void set_metadata(std::string key, std::string value);

  /// Makes the file durable and puts it at the path in one step. Returns its content digest.
  digest finish();

 private:
  void check_open() const;

  void check_fit(std::span<const field_value> values) const;

  std::filesystem::path path_;
  millrace::schema schema_;
  reader_options limits_;
  std::unique_ptr<detail::mill::output> output_;
  std::size_t size_ = 0;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_WRITER_HPP
