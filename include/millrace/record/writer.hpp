// Writing a .mill file.
#ifndef MILLRACE_RECORD_WRITER_HPP
#define MILLRACE_RECORD_WRITER_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/record/field_value.hpp"
#include "millrace/record/mill_output.hpp"
#include "millrace/record/mill_record.hpp"
#include "millrace/record/record_view.hpp"
#include "millrace/record/schema.hpp"

namespace millrace::inline v1 {

/// Streams records into a new file, keeping 32 bytes for each. Nothing changes at the path until
/// `finish`, whatever fails. Equal input gives equal bytes. For one thread at a time.
class record_writer {
 public:
  record_writer(std::filesystem::path path, millrace::schema described)
      : path_{std::move(path)}, schema_{std::move(described)} {
    if (const std::string flaw = detail::flaw_in(schema_.fields); !flaw.empty()) {
      detail::fail(errc::invalid_argument, "cannot write ", path_.native(), ": ", flaw);
    }
    output_ = std::make_unique<detail::mill::output>(path_, schema_.fields);
  }

  [[nodiscard]] const millrace::schema& schema() const noexcept { return schema_; }

  /// The number of records added.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Adds a record: a value for each field, in order. Values that do not fit are `errc::mismatch`,
  /// and the writer carries on without them. After any other failure it is closed.
  void add(std::span<const field_value> values) {
    check_open();
    check_fit(values);
    auto output = std::move(output_);  // An exception now discards the half-written file.
    output->add(schema_.fields, values);
    output_ = std::move(output);
    ++size_;
  }
  void add(std::initializer_list<field_value> values) {
    add(std::span{values.begin(), values.size()});
  }
  void add(const record_view& record) { add(record.values()); }

  /// For what is known only once the records have been seen.
  void set_classes(std::vector<std::string> names) {
    check_open();
    schema_.classes = std::move(names);
  }
  void set_metadata(std::string key, std::string value) {
    check_open();
    schema_.metadata.insert_or_assign(std::move(key), std::move(value));
  }

  /// Makes the file durable and puts it at the path in one step. Returns its content digest.
  digest finish() {
    check_open();
    return std::exchange(output_, nullptr)->finish(schema_);
  }

 private:
  void check_open() const {
    if (output_ == nullptr) {
      detail::fail(errc::invalid_argument, "the writer of ", path_.native(),
                   " is closed: it has finished or failed");
    }
  }

  void check_fit(std::span<const field_value> values) const {
    const auto refuse = [&](const auto&... cause) {
      detail::fail(errc::mismatch, "cannot add record ", size_, " to ", path_.native(), ": ",
                   cause...);
    };
    if (values.size() != schema_.fields.size()) {
      refuse("it has ", values.size(), " values, but the fields are ", schema_.summary());
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string cause = detail::mill::misfit(schema_.fields[i], values[i]);
      if (!cause.empty()) refuse("field \"", schema_.fields[i].name, "\" ", cause);
    }
  }

  std::filesystem::path path_;
  millrace::schema schema_;
  std::unique_ptr<detail::mill::output> output_;
  std::size_t size_ = 0;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_WRITER_HPP
