// What a YOLO dataset's YAML or class list says about the rows of its label files.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_DESCRIPTION_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_DESCRIPTION_HPP

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/yolo/yaml.hpp"

namespace millrace::inline v1::detail::yolo {

inline names_by_id numbered(const std::vector<std::string>& names) {
  names_by_id all;
  for (const std::string& name : names) all.emplace(all.size(), name);
  return all;
}

struct description {
  names_by_id names = {};  ///< Empty if they are not known.
  pose_layout pose = {};
  std::vector<std::filesystem::path> files = {};                   ///< Those that were read.
  std::map<std::size_t, std::optional<std::int64_t>> labels = {};  ///< For each id in `names`.

  /// Gives each id the position of its name in `classes`. An empty `classes` becomes the names in
  /// the order of their ids, and unknown names are taken from `classes`.
  void number_by(std::vector<std::string>& classes) {
    if (names.empty()) names = numbered(classes);
    std::vector<std::string> own;
    for (const auto& [id, name] : names) own.push_back(name);
    if (classes.empty()) classes = own;
    const auto positions = labels_among(own, classes);
    for (const auto& [id, name] : names) labels.emplace(id, positions[labels.size()]);
  }

  /// The label for a row's first number, or else throws the cause.
  [[nodiscard]] std::int64_t label_of(double number) const {
    if (number < 0 || number > INT32_MAX || number != std::floor(number)) {
      fail(errc::corrupt, number, " is no class number");
    }
    const auto id = static_cast<std::size_t>(number);
    if (names.empty()) return static_cast<std::int64_t>(id);
    const auto found = labels.find(id);
    if (found == labels.end()) {
      fail(errc::corrupt, "class ", id, " is outside the list of ", names.size());
    }
    if (const std::optional<std::int64_t> label = found->second) return *label;
    fail(errc::corrupt, "class ", id, " is \"", names.at(id),
         "\", which is not in the given class list");
  }
};

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_DESCRIPTION_HPP
