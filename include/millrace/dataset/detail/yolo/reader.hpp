// Turns a YOLO folder into an image list.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_READER_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_READER_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/overlapped.hpp"
#include "millrace/dataset/detail/folder_walk.hpp"
#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/mask_folder.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/detail/yolo/box_reader.hpp"
#include "millrace/dataset/detail/yolo/names.hpp"
#include "millrace/dataset/detail/yolo/side_files.hpp"

namespace millrace::inline v1::detail::yolo {

template <class... OnUse>
class reader {
 public:
  reader(layout folders, const folder_options& options)
      : folders_{std::move(folders)},
        options_{&options},
        dataset_{describe(folders_, options.yolo_yaml, !options.classes.empty())} {}

  image_list read() && {
    list_images();
    dataset_.number_by(images_.classes);
    std::map<std::string, std::string, std::less<>> files;
    for (const std::string& name : label_files(folders_.labels)) {
      files.emplace(less_extension(name), name);
    }
    for (const std::filesystem::path& path : dataset_.files) images_.add_input(path);
    std::set<std::string_view> used;
    box_reader boxes{images_};
    progress_meter reading{"reading labels", images_.size(), *options_};
    images_.annotations.assign(images_.size(), {.normalized = true});
    const auto find_labels = [&](std::size_t index) {
      const std::string stem{less_extension(images_.names[index])};
      const auto file = files.find(stem);
      return file != files.end() ? found_labels::in(folders_.labels / file->second)
                                 : found_labels::none(folders_.labels / (stem + ".xml"));
    };
    overlapped<found_labels> labels{images_.size(), find_labels};
    for (std::size_t index = 0; index < images_.size(); ++index) {
      used.insert(less_extension(images_.names[index]));
      boxes.add(index, labels.next(), dataset_);
      reading.advance();
    }
    std::vector<std::filesystem::path> unused;
    for (const auto& [stem, name] : files) {
      if (!used.contains(stem) && !is_names_file(name)) unused.push_back(folders_.labels / name);
    }
    reject_label_files(unused);
    boxes.finish(*options_);
    if (!options_->masks.empty()) pair_masks(images_, options_->masks);
    return std::move(images_);
  }

 private:
  void reject_label_files(const std::vector<std::filesystem::path>& unused) {
    const auto look = [&](std::size_t at) {
      return !folders_.is_side_by_side() || has_boxes(unused[at]);
    };
    overlapped<bool> is_label_file{unused.size(), look};
    for (const std::filesystem::path& path : unused) {
      if (!is_label_file.next()) continue;
      images_.add_input(path);
      images_.rejected.push_back({path, "it has the labels of no image"});
    }
  }

  void check_is_one_split() const {
    std::vector<std::string> splits = subfolders_of(folders_.images);
    std::erase_if(splits, [](const std::string& name) { return split_kind(name) == 0; });
    std::ranges::stable_sort(splits, {}, split_kind);
    if (splits.empty() || (split_kind(splits.front()) == split_kind(splits.back()) &&
                           std::ranges::count_if(splits, is_split_name) < 2)) {
      return;
    }
    fail(errc::invalid_argument, folders_.images.native(), " holds the splits ", splits.front(),
         " and ", splits.back(), ", which are not to be mixed; give one, such as ",
         (folders_.images / splits.front()).native());
  }

  void list_images() {
    check_is_one_split();
    folder_walk walk{folders_.images, *options_};
    images_ = {.root = folders_.images,
               .classes = options_->classes,
               .rejected = std::move(walk.rejected),
               .has_boxes = true};
    for (auto& [folder, names] : walk.images) {
      std::move(names.begin(), names.end(), std::back_inserter(images_.names));
    }
    if (images_.names.empty()) {
      fail(errc::invalid_argument, "there are no images in ", folders_.images.native());
    }
  }

  layout folders_;
  const folder_options* options_;
  description dataset_;
  image_list images_;
};

/// The layout of `folder`, or nothing if it has no label files. Throws if class folders would be
/// lost.
inline std::optional<layout> checked_layout(const std::filesystem::path& folder,
                                            const folder_options& options) {
  std::optional<layout> found = labelled_layout(folder);
  if (found) check_has_no_class_folders(*found, options.yolo_yaml);
  if (!found) check_has_no_yolo_options(options, folder);
  return found;
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_READER_HPP
