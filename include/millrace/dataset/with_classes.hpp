// A source under another list of class names.
#ifndef MILLRACE_DATASET_WITH_CLASSES_HPP
#define MILLRACE_DATASET_WITH_CLASSES_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/dataset/field_choice.hpp"
#include "millrace/dataset/image_list.hpp"
#include "millrace/record/any_source.hpp"

namespace millrace::inline v1 {

/// Gives names to the labels of a source that has none. If it has, they are renumbered to match.
class with_classes {
 public:
  with_classes(const any_source& data, std::vector<std::string> classes)
      : data_{data}, schema_{data.schema()}, label_{label_field()} {
    const auto label_of = detail::labels_by_name(classes);
    for (const std::string& name : schema_.classes.empty() ? classes : schema_.classes) {
      if (!label_of.contains(name)) {
        detail::fail(errc::mismatch, "the class \"", name, "\" is not in the given class list");
      }
      new_labels_.push_back(label_of.at(name));
    }
    schema_.classes = std::move(classes);
  }

  [[nodiscard]] std::size_t size() const { return data_.size(); }
  [[nodiscard]] const millrace::schema& schema() const noexcept { return schema_; }
  [[nodiscard]] std::uint64_t stored_bytes() const { return data_.stored_bytes(); }
  [[nodiscard]] std::string record_name(std::size_t index) const {
    return data_.record_name(index);
  }
  void prefetch(std::span<const std::size_t> indices) const { data_.prefetch(indices); }

  [[nodiscard]] digest identity() const { return with_names(data_.identity()); }
  [[nodiscard]] digest fingerprint() const { return with_names(data_.fingerprint()); }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const {
    const record_view record = data_.read(index, buffer);
    const std::int64_t label = record[label_].integer();
    if (label < 0 || std::cmp_greater_equal(label, new_labels_.size())) {
      detail::fail(errc::mismatch, "the label ", label, " of ", record_name(index),
                   " is outside the list of ", new_labels_.size(), " classes");
    }
    auto* const values =
        reinterpret_cast<field_value*>(buffer.allocate(record.values().size_bytes()).data());
    std::uninitialized_copy(record.values().begin(), record.values().end(), values);
    values[label_] = new_labels_[static_cast<std::size_t>(label)];
    return {schema_, {values, record.size()}};
  }

 private:
  [[nodiscard]] digest with_names(const digest& records) const {
    return hash(detail::bytes_of_value(records),
                detail::digest_of_values<std::string>(schema_.classes).low);
  }

  [[nodiscard]] std::size_t label_field() const {
    if (const auto found = detail::choose_label(schema_, {})) return *found;
    detail::fail(errc::mismatch, "there are no labels to name; the fields are ", schema_.summary());
  }

  any_source data_;
  millrace::schema schema_;
  std::size_t label_;
  std::vector<std::int64_t> new_labels_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_WITH_CLASSES_HPP
