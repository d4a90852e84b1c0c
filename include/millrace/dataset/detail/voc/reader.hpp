// Reads Pascal VOC's XML files into the annotations of an image list.
#ifndef MILLRACE_DATASET_DETAIL_VOC_READER_HPP
#define MILLRACE_DATASET_DETAIL_VOC_READER_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "millrace/core/detail/overlapped.hpp"
#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/detail/voc/layout.hpp"
#include "millrace/dataset/detail/voc/xml.hpp"
#include "millrace/dataset/voc.hpp"

namespace millrace::inline v1::detail::voc {

template <class... OnUse>
class reader {
 public:
  /// Finds and reads the files.
  reader(image_list& images, const voc_options& options) : images_{&images} {
    for (std::size_t index = 0; index < images.size(); ++index) {
      throw_if_stopped(options.stop, "reading labels");
      const std::filesystem::path found = finder_.find(images.root / images.names[index]);
      if (!found.empty()) owners_[found].push_back(index);
    }
    if (owners_.empty()) {
      fail(errc::not_found, "no image in ", images.root.native(), " has an XML file of its name ",
           "beside it, or in a folder such as Annotations beside JPEGImages; put them there, or ",
           "leave the boxes out with `yolo=false`");
    }
    std::set<std::filesystem::path> wanted;
    if (images.classes.empty()) wanted = finder_.files_of_dataset();
    for (const auto& [path, indices] : owners_) wanted.insert(path);
    read_all({wanted.begin(), wanted.end()}, options);
  }

  /// For a list whose classes are its subfolders.
  void check_folders_are_classes() const {
    const auto labels = labels_by_name(images_->classes);
    for (const auto& [path, found] : documents_) {
      for (const std::string& name : found.names) {
        if (labels.contains(name)) continue;
        fail(errc::invalid_argument, images_->root.native(), " has folders that may be classes, ",
             "but none for the \"", name, "\" in ", path.native(), "; for the classes leave the ",
             "boxes out with `yolo=false`, and for the boxes give a list of the images");
      }
    }
  }

  /// For a list that has all the images of its folders.
  void reject_unpaired_files() {
    for (const std::filesystem::path& path : finder_.files_of_these_images()) {
      if (owners_.contains(path) || !yolo::has_boxes(path)) continue;
      images_->add_input(path);
      images_->rejected.push_back({path, "it has the boxes of no image"});
    }
  }

  /// Also rejects the images whose files have faults.
  void add_boxes() {
    if (images_->classes.empty()) images_->classes.assign(names_.begin(), names_.end());
    // The XML numbers no class. Ids count from 1, as in VOC's masks, where 0 is the background.
    images_->class_ids.resize(images_->classes.size());
    std::iota(images_->class_ids.begin(), images_->class_ids.end(), std::int64_t{1});
    images_->annotations.assign(images_->size(), {});
    images_->has_boxes = images_->has_crowd = true;
    const auto labels = labels_by_name(images_->classes);
    std::multimap<std::size_t, std::string> faults;
    for (auto& [path, found] : documents_) {
      for (const std::string& name : found.names) {
        if (const auto label = labels.find(name); label != labels.end()) {
          found.objects.labels.push_back(label->second);
        } else {
          found.faults.push_back(concat('"', name, "\" is not in the given class list"));
        }
      }
      const std::vector<std::size_t>& indices = owners_.at(path);
      const auto is_another = [&](std::size_t index) {
        return images_->names[index] != images_->names[indices.front()];
      };
      if (std::any_of(indices.begin(), indices.end(), is_another)) {
        found.faults.emplace_back("it is named like more than one image");
      }
      for (const std::size_t index : indices) {
        images_->annotations[index] = found.objects;
        for (const std::string& fault : found.faults) {
          faults.emplace(index, concat(path.native(), ": ", fault));
        }
      }
    }
    reject(*images_, faults);
  }

 private:
  void read_all(const std::vector<std::filesystem::path>& files, const voc_options& options) {
    progress_meter reading{"reading labels", files.size(), options};
    overlapped<document> all{files.size(), [&](std::size_t at) { return read_xml(files[at]); }};
    for (const std::filesystem::path& path : files) {
      document found = all.next();
      images_->add_input(path);
      names_.insert(found.names.begin(), found.names.end());
      if (owners_.contains(path)) documents_.emplace(path, std::move(found));
      reading.advance();
    }
  }

  image_list* images_;
  xml_finder finder_;
  std::map<std::filesystem::path, std::vector<std::size_t>> owners_;  // The images of each file.
  std::map<std::filesystem::path, document> documents_;               // Of those files.
  std::set<std::string> names_;                                       // In all files read.
};

}  // namespace millrace::inline v1::detail::voc

#endif  // MILLRACE_DATASET_DETAIL_VOC_READER_HPP
