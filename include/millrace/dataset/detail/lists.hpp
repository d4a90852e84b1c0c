// Checks, picks and digests of the vectors in an image list.
#ifndef MILLRACE_DATASET_DETAIL_LISTS_HPP
#define MILLRACE_DATASET_DETAIL_LISTS_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1::detail {

inline void check_consistent(const image_list& images) {
  const auto check_count = [&](std::size_t count, std::string_view what) {
    if (count == images.size()) return;
    fail(errc::invalid_argument, "the list has ", images.size(), " images but ", count, " ", what);
  };
  if (!images.labels.empty()) check_count(images.labels.size(), "labels");
  for (const list_column& column : images.columns) {
    check_count(std::visit([](const auto& values) { return values.size(); }, column.values),
                "values of " + column.name);
  }
}

template <class T>
std::vector<T> pick(const std::vector<T>& values, std::span<const std::size_t> indices) {
  std::vector<T> picked;
  if (values.empty()) return picked;
  picked.reserve(indices.size());
  for (const std::size_t index : indices) picked.push_back(values[index]);
  return picked;
}

/// The digest of a sequence of numbers or of texts.
template <class T>
digest digest_of_values(std::span<const T> values) {
  if constexpr (std::same_as<T, std::string>) {
    hasher sum;
    for (const std::string& text : values) {
      sum.update(bytes_of_value(text.size())).update(bytes_of_text(text));
    }
    return sum.result();
  } else {
    return hash(std::as_bytes(values));
  }
}

/// Each class's label, by name.
inline std::map<std::string_view, std::int64_t> labels_by_name(
    const std::vector<std::string>& classes) {
  std::map<std::string_view, std::int64_t> labels;
  for (const std::string& name : classes) {
    if (!labels.emplace(name, static_cast<std::int64_t>(labels.size())).second) {
      fail(errc::invalid_argument, "the class list has \"", name, "\" twice");
    }
  }
  return labels;
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_LISTS_HPP
