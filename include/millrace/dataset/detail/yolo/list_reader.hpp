// Gives the images of a list, such as YOLO's train.txt, the boxes in their label files.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_LIST_READER_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_LIST_READER_HPP

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millrace/core/detail/overlapped.hpp"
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

  /// Leaves the list as it is if it has labels or annotations, or if no image has a label file. In
  /// the last case it returns any other file of boxes, unless the list has masks.
  std::optional<other_boxes> read() {
    check_consistent(*images_);
    if (!images_->labels.empty() || !images_->annotations.empty()) return std::nullopt;
    const std::vector<std::string> listed = images_->names;
    // Darknet's lists, and so CVAT's, start at the folder above the dataset.
    const auto may_have_moved = [](const std::string& name) {
      return is_from_elsewhere(name) || name.starts_with("data/");
    };
    find_moved(*images_, may_have_moved, boxes_.faults);
    read_labels();
    if (images_->has_boxes) {
      boxes_.finish(*options_);
      return std::nullopt;
    }
    check_has_no_yolo_options(*options_, "the list");
    auto found = images_->masks.empty() ? find_other_boxes() : std::nullopt;
    images_->names = listed;
    images_->classes = given_classes_;
    images_->annotations.clear();
    images_->class_ids.clear();
    return found;
  }

 private:
  struct labelled_folder {
    std::filesystem::path labels;
    description dataset;
  };

  void read_labels() {
    progress_meter reading{"reading labels", images_->size(), *options_};
    images_->annotations.assign(images_->size(), {.normalized = true});
    std::vector<const labelled_folder*> homes;
    homes.reserve(images_->size());
    for (const std::string& name : images_->names) {
      throw_if_stopped(options_->stop, "reading labels");
      homes.push_back(folder_of(images_->root / name));
    }
    const auto find = [&](std::size_t index) {
      return homes[index] != nullptr ? find_labels(*homes[index], images_->names[index])
                                     : found_labels{};
    };
    overlapped<found_labels> labels{homes.size(), find};
    for (std::size_t index = 0; index < homes.size(); ++index) {
      const found_labels found = labels.next();
      if (!found.path.empty()) images_->has_boxes = true;
      if (homes[index] != nullptr) boxes_.add(index, found, homes[index]->dataset);
      reading.advance();
    }
  }

  /// Null if the folder of `image` has no label files.
  const labelled_folder* folder_of(const std::filesystem::path& image) {
    const auto [place, is_new] = folders_.try_emplace(image.parent_path());
    std::optional<labelled_folder>& folder = place->second;
    if (const auto found = is_new ? labelled_layout(place->first, depth::top_only) : std::nullopt) {
      folder = labelled_folder{found->labels,
                               describe(*found, options_->yolo_yaml, !given_classes_.empty())};
      folder->dataset.number_by(images_->classes);
      for (const std::filesystem::path& path : folder->dataset.files) images_->add_input(path);
    }
    return folder ? &*folder : nullptr;
  }

  static found_labels find_labels(const labelled_folder& folder,
                                  const std::filesystem::path& image) {
    const std::string stem = folder.labels / image.stem();
    for (const char* extension : {".txt", ".TXT"}) {
      if (stamp_of(stem + extension)) return found_labels::in(stem + extension);
    }
    return found_labels::none(stem + ".xml");
  }

  [[nodiscard]] std::optional<other_boxes> find_other_boxes() const {
    side_files around;
    for (const auto& [folder, labels] : folders_) around.add_around(folder, depth::top_only);
    if (around.empty()) return std::nullopt;
    return around.find_boxes(images_->root, images_->names);
  }

  image_list* images_;
  const yolo_list_options* options_;
  std::vector<std::string> given_classes_;
  box_reader boxes_;
  std::map<std::filesystem::path, std::optional<labelled_folder>> folders_;
};

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_LIST_READER_HPP
