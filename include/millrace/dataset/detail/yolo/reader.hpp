// Turns a YOLO folder into an image list.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_READER_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_READER_HPP

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/dataset/detail/folder_walk.hpp"
#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/mask_folder.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/detail/yolo/names.hpp"

namespace millrace::inline v1::detail::yolo {

template <class... OnUse>
class reader {
 public:
  reader(layout folders, const folder_options& options)
      : folders_{std::move(folders)},
        options_{&options},
        dataset_{describe(folders_, !options.classes.empty())} {}

  image_list read() && {
    list_images();
    dataset_.number_by(images_.classes);
    std::map<std::string, std::string, std::less<>> files;
    for (const std::string& name : label_files(folders_.labels)) {
      files.emplace(less_extension(name), name);
    }
    std::set<std::string_view> used;
    progress_meter reading{"reading labels", images_.size(), *options_};
    images_.annotations.assign(images_.size(), {.normalized = true});
    for (std::size_t index = 0; index < images_.size(); ++index) {
      const auto found = files.find(less_extension(images_.names[index]));
      if (found != files.end()) {
        used.insert(found->first);
        read_label_file(folders_.labels / found->second, dataset_, index, images_, faults_);
      }
      reading.advance();
    }
    for (const auto& [stem, name] : files) {
      if (used.contains(stem) || is_names_file(name)) continue;
      if (folders_.is_side_by_side() && kind_of_text(folders_.labels / name) != text_kind::boxes)
        continue;
      images_.rejected.push_back({folders_.labels / name, "it has the labels of no image"});
    }
    reject(images_, faults_);
    if (!options_->masks.empty()) pair_masks(images_, options_->masks);
    return std::move(images_);
  }

 private:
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
    folder_walk<> walk{folders_.images, *options_};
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
  std::multimap<std::size_t, std::string> faults_;
};

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_READER_HPP
