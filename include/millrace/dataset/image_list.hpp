// Which image files make a dataset, in what order, and what is known about each.
#ifndef MILLRACE_DATASET_IMAGE_LIST_HPP
#define MILLRACE_DATASET_IMAGE_LIST_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "millrace/core/error.hpp"
#include "millrace/core/hash.hpp"

namespace millrace::inline v1 {

/// A file that cannot be a sample, and why.
struct bad_file {
  std::string file;
  std::string reason;

  friend bool operator==(const bad_file&, const bad_file&) = default;
};

/// A value for each image, which becomes a field of its record.
struct list_column {
  std::string name;
  std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>> values;

  friend bool operator==(const list_column&, const list_column&) = default;
};

/// What `prepare` takes. `image_folder` and `manifest` fill one, and so may you.
struct image_list {
  std::filesystem::path root = {};
  std::vector<std::string> names = {};    ///< Paths relative to `root`, or absolute.
  std::vector<std::int64_t> labels = {};  ///< One for each name, or none.
  std::vector<std::string> classes = {};  ///< The name of each label, if labels have names.
  std::vector<list_column> columns = {};
  std::vector<bad_file> rejected = {};  ///< Found bad while listing. `prepare` reports them.

  [[nodiscard]] std::size_t size() const noexcept { return names.size(); }
};

namespace detail {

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

}  // namespace detail

/// The images at `indices`, in that order, with all the classes: a shard, or a sample.
inline image_list select(const image_list& images, std::span<const std::size_t> indices) {
  detail::check_consistent(images);
  for (const std::size_t index : indices) {
    if (index < images.size()) continue;
    detail::fail(errc::invalid_argument, "there is no image ", index, " in a list of ",
                 images.size());
  }
  image_list chosen{.root = images.root,
                    .names = detail::pick(images.names, indices),
                    .labels = detail::pick(images.labels, indices),
                    .classes = images.classes,
                    .rejected = images.rejected};
  for (const list_column& column : images.columns) {
    std::visit(
        [&](const auto& values) {
          chosen.columns.push_back({column.name, detail::pick(values, indices)});
        },
        column.values);
  }
  return chosen;
}

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_IMAGE_LIST_HPP
