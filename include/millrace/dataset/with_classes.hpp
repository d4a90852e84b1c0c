// A source under another list of class names.
#ifndef MILLRACE_DATASET_WITH_CLASSES_HPP
#define MILLRACE_DATASET_WITH_CLASSES_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/record/any_source.hpp"

namespace millrace::inline v1 {

/// Gives names to the labels and box labels of a source that has none. If it has, they are
/// renumbered to match.
class with_classes {
 public:
  with_classes(const any_source& data, std::vector<std::string> classes);

  [[nodiscard]] std::size_t size() const { return data_.size(); }
  [[nodiscard]] const millrace::schema& schema() const noexcept { return schema_; }
  [[nodiscard]] std::uint64_t stored_bytes() const { return data_.stored_bytes(); }
  [[nodiscard]] std::size_t nesting() const { return data_.nesting(); }
  [[nodiscard]] std::vector<std::string> inputs() const { return data_.inputs(); }
  [[nodiscard]] std::string record_name(std::size_t index) const {
    return data_.record_name(index);
  }
  void prefetch(std::span<const std::size_t> indices) const { data_.prefetch(indices); }
  void check_unchanged(std::span<const std::size_t> indices) const {
    data_.check_unchanged(indices);
  }

  [[nodiscard]] digest identity() const { return with_names(data_.identity()); }
  [[nodiscard]] digest fingerprint() const { return with_names(data_.fingerprint()); }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const;

 private:
  [[nodiscard]] digest with_names(const digest& records) const;

  [[nodiscard]] std::int64_t renumbered(std::int64_t label, std::size_t index) const;

  any_source data_;
  millrace::schema schema_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> box_labels_;
  std::vector<std::int64_t> new_labels_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_WITH_CLASSES_HPP
