// Gives the images of a list, such as YOLO's train.txt, the boxes in their label files.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_LIST_READER_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_LIST_READER_HPP

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/moved_files.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/detail/yolo/box_reader.hpp"
#include "millrace/dataset/detail/yolo/names.hpp"
#include "millrace/dataset/detail/yolo/side_files.hpp"
#include "millrace/dataset/yolo.hpp"

namespace millrace::inline v1::detail::yolo {

template <class... OnUse>
class list_reader {
 public:
  list_reader(image_list& images, const yolo_list_options& options)
      : images_{&images}, options_{&options}, given_classes_{images.classes}, boxes_{images} {}

  /// Leaves the list as it is if no image has a label file.
  void read() {
    const std::vector<std::string> listed = images_->names;
    // Darknet's lists, and so CVAT's, start at the folder above the dataset.
    const auto may_have_moved = [](const std::string& name) {
      return is_from_elsewhere(name) || name.starts_with("data/");
    };
    find_moved(*images_, may_have_moved, boxes_.faults);
    progress_meter reading{"reading labels", images_->size(), *options_};
    images_->annotations.assign(images_->size(), {.normalized = true});
    for (std::size_t index = 0; index < images_->size(); ++index) {
      read_labels(index);
      reading.advance();
    }
    if (images_->has_boxes) return boxes_.finish(*options_);
    check_has_no_yolo_options(*options_, "the list");
    if (images_->masks.empty()) check_has_no_other_boxes();
    images_->names = listed;
    images_->classes = given_classes_;
    images_->annotations.clear();
  }

 private:
  struct labelled_folder {
    std::filesystem::path labels;
    description dataset;
  };

  void read_labels(std::size_t index) {
    const std::filesystem::path image = images_->root / images_->names[index];
    const auto [place, is_new] = folders_.try_emplace(image.parent_path());
    std::optional<labelled_folder>& folder = place->second;
    if (const auto found = is_new ? labelled_layout(place->first, depth::top_only) : std::nullopt) {
      folder = labelled_folder{found->labels,
                               describe(*found, options_->yolo_yaml, !given_classes_.empty())};
      folder->dataset.number_by(images_->classes);
      for (const std::filesystem::path& path : folder->dataset.files) images_->add_input(path);
    }
    if (!folder) return;
    const std::string stem = folder->labels / image.stem();
    for (const char* extension : {".txt", ".TXT"}) {
      if (!stamp_of(stem + extension)) continue;
      images_->has_boxes = true;
      return boxes_.add(index, stem + extension, folder->dataset);
    }
    boxes_.check_has_no_xml(index, stem + ".xml");
  }

  void check_has_no_other_boxes() const {
    side_files around;
    for (const auto& [folder, labels] : folders_) around.add_around(folder, depth::top_only);
    if (around.empty()) return;
    for (const std::string& name : images_->names) around.check_has_no_boxes(images_->root / name);
  }

  image_list* images_;
  const yolo_list_options* options_;
  std::vector<std::string> given_classes_;
  box_reader boxes_;
  std::map<std::filesystem::path, std::optional<labelled_folder>> folders_;
};

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_LIST_READER_HPP
