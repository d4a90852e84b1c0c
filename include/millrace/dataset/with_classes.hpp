// A source under another list of class names.
#ifndef MILLRACE_DATASET_WITH_CLASSES_HPP
#define MILLRACE_DATASET_WITH_CLASSES_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millrace/record/any_source.hpp"

namespace millrace::inline v1 {

/// Gives names to the labels and box labels of a source that has none. If it has, they are
/// renumbered to match.
class with_classes : public detail::source_adaptor {
 public:
  with_classes(const any_source& data, std::vector<std::string> classes);

  [[nodiscard]] digest identity() const { return with_names(inner.identity()); }
  [[nodiscard]] digest fingerprint() const { return with_names(inner.fingerprint()); }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const;

 private:
  [[nodiscard]] digest with_names(const digest& records) const;

  [[nodiscard]] std::int64_t renumbered(std::int64_t label, std::size_t index) const;

  std::optional<std::size_t> label_;
  std::optional<std::size_t> box_labels_;
  std::vector<std::int64_t> new_labels_;
};

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_WITH_CLASSES_HPP
