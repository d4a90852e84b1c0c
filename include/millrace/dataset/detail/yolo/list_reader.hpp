// Gives the images of a list, such as YOLO's train.txt, the boxes in their label files.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_LIST_READER_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_LIST_READER_HPP

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/moved_files.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/detail/yolo/names.hpp"
#include "millrace/dataset/yolo.hpp"

namespace millrace::inline v1::detail::yolo {

template <class... OnUse>
class list_reader {
 public:
  list_reader(image_list images, const yolo_list_options& options)
      : images_{std::move(images)}, options_{&options}, has_class_list_{!images_.classes.empty()} {}

  /// Nothing if no image has a label file.
  std::optional<image_list> read() && {
    // Darknet's lists, and so CVAT's, start at the folder above the dataset.
    const auto may_have_moved = [](const std::string& name) {
      return is_from_elsewhere(name) || name.starts_with("data/");
    };
    find_moved(images_, may_have_moved, faults_);
    progress_meter reading{"reading labels", images_.size(), *options_};
    images_.annotations.assign(images_.size(), {.normalized = true});
    for (std::size_t index = 0; index < images_.size(); ++index) {
      read_labels(index);
      reading.advance();
    }
    if (!images_.has_boxes) return std::nullopt;
    reject(images_, faults_);
    return std::move(images_);
  }

 private:
  struct labelled_folder {
    std::filesystem::path labels;
    description dataset;
  };

  void read_labels(std::size_t index) {
    const std::filesystem::path image = images_.root / images_.names[index];
    const auto [place, is_new] = folders_.try_emplace(image.parent_path());
    std::optional<labelled_folder>& folder = place->second;
    if (const auto found = is_new ? labelled_layout(place->first) : std::nullopt) {
      folder = labelled_folder{found->labels, describe(*found, has_class_list_)};
      folder->dataset.number_by(images_.classes);
    }
    if (!folder) return;
    for (const char* extension : {".txt", ".TXT"}) {
      const std::filesystem::path file = folder->labels / (image.stem().native() + extension);
      if (!stamp_of(file)) continue;
      images_.has_boxes = true;
      return read_label_file(file, folder->dataset, index, images_, faults_);
    }
  }

  image_list images_;
  const yolo_list_options* options_;
  bool has_class_list_;
  std::map<std::filesystem::path, std::optional<labelled_folder>> folders_;
  std::multimap<std::size_t, std::string> faults_;
};

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_LIST_READER_HPP
