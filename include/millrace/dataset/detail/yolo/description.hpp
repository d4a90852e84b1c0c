// What the rows of a YOLO dataset's label files mean.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_DESCRIPTION_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_DESCRIPTION_HPP

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "millrace/dataset/detail/lists.hpp"

namespace millrace::inline v1::detail::yolo {

struct description {
  std::vector<std::string> names = {};  ///< Of the rows' class numbers, if they are known.
  bool has_keypoints = false;           ///< Then what follows a row's box is no polygon.
  std::vector<std::optional<std::int64_t>> labels = {};  ///< For each of `names`.

  /// Finds each name in `classes`. If either list is empty, it becomes the other.
  void number_by(std::vector<std::string>& classes) {
    if (classes.empty()) classes = names;
    if (names.empty()) names = classes;
    labels = labels_among(names, classes);
  }

  [[nodiscard]] std::int64_t label_of(std::size_t number) const {
    if (names.empty()) return static_cast<std::int64_t>(number);
    if (number >= names.size()) {
      fail(errc::corrupt, "class ", number, " is outside the list of ", names.size());
    }
    if (const std::optional<std::int64_t> label = labels[number]) return *label;
    fail(errc::corrupt, "class ", number, " is \"", names[number],
         "\", which is not in the given class list");
  }
};

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_DESCRIPTION_HPP
