// Turns a YOLO dataset's label files into an image list.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_READER_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_READER_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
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

/// Adds the object of one row to `objects`, or else throws the cause.
inline void add_row(std::string row, const description& dataset, annotation& objects) {
  std::replace(row.begin(), row.end(), '\t', ' ');
  std::vector<double> numbers;
  for (const std::string_view word : split_at(row, ' ')) {
    if (word.empty()) continue;
    const std::optional<double> number = parse_number<double>(word);
    if (!number || !std::isfinite(*number)) fail(errc::corrupt, "\"", word, "\" is no number");
    numbers.push_back(*number);
  }
  if (dataset.has_keypoints && numbers.size() > 5) numbers.resize(5);
  if (numbers.size() < 5 || numbers.size() % 2 == 0) {
    fail(errc::corrupt, "there are ", numbers.size(), " numbers, and a row is a class and then ",
         "x, y, width and height, or a polygon's points");
  }
  const double label = numbers[0];
  if (label < 0 || label > INT32_MAX || label != std::floor(label)) {
    fail(errc::corrupt, label, " is no class number");
  }
  if (!dataset.classes.empty() && label >= static_cast<double>(dataset.classes.size())) {
    fail(errc::corrupt, "class ", label, " is outside the list of ", dataset.classes.size());
  }
  constexpr double slack = 0.01;  // For rounding in the tool that wrote it.
  for (const double share : std::span{numbers}.subspan(1)) {
    if (share >= -slack && share <= 1 + slack) continue;
    fail(errc::corrupt, share, " is no share of the image's size, from 0 to 1");
  }
  point low{numbers[1], numbers[2]};
  point high = low;
  if (numbers.size() == 5) {
    if (numbers[3] < 0 || numbers[4] < 0) fail(errc::corrupt, "the width or height is negative");
    low = {low.x - numbers[3] / 2, low.y - numbers[4] / 2};
    high = {high.x + numbers[3] / 2, high.y + numbers[4] / 2};
  } else {
    for (std::size_t at = 3; at < numbers.size(); at += 2) {
      low = {std::min(low.x, numbers[at]), std::min(low.y, numbers[at + 1])};
      high = {std::max(high.x, numbers[at]), std::max(high.y, numbers[at + 1])};
    }
  }
  for (const double edge : {low.x, low.y, high.x, high.y}) {
    objects.boxes.push_back(static_cast<float>(edge));
  }
  objects.labels.push_back(static_cast<std::int64_t>(label));
}

template <class... OnUse>
class reader {
 public:
  reader(layout folders, const folder_options& options)
      : folders_{std::move(folders)},
        options_{&options},
        dataset_{describe(folders_, options.classes)} {}

  image_list read() && {
    list_images();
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
        read_rows(index, folders_.labels / found->second);
      }
      reading.advance();
    }
    for (const auto& [stem, name] : files) {
      if (used.contains(stem) || is_names_file(name)) continue;
      images_.rejected.push_back({folders_.labels / name, "it has the labels of no image"});
    }
    reject(images_, faults_);
    if (!options_->masks.empty()) pair_masks(images_, options_->masks);
    return std::move(images_);
  }

 private:
  void list_images() {
    std::vector<std::string> splits = subfolders_of(folders_.images);
    std::erase_if(splits, [](const std::string& name) { return !is_split_name(name); });
    if (splits.size() > 1) {
      fail(errc::invalid_argument, folders_.images.native(), " holds the splits ", splits[0],
           " and ", splits[1], ", which are not to be mixed; give one, such as ",
           (folders_.images / splits[splits[0].starts_with("test") ? 1 : 0]).native());
    }
    folder_walk<> walk{folders_.images, *options_};
    images_ = {.root = folders_.images,
               .classes = dataset_.classes,
               .rejected = std::move(walk.rejected),
               .has_boxes = true};
    for (auto& [folder, names] : walk.images) {
      std::move(names.begin(), names.end(), std::back_inserter(images_.names));
    }
    if (images_.names.empty()) {
      fail(errc::invalid_argument, "there are no images in ", folders_.images.native());
    }
  }

  void read_rows(std::size_t index, const std::filesystem::path& path) {
    std::string text;
    if (const auto cause =
            failure_of([&] { text = read_text_file(path, {}, "save it as UTF-8"); })) {
      faults_.emplace(index, *cause);
    }
    std::size_t line = 0;
    for (const std::string_view whole : split_at(text, '\n')) {
      ++line;
      const std::string row{without_padding(whole.substr(0, whole.find('#')))};
      if (row.empty()) continue;
      if (const auto cause =
              failure_of([&] { add_row(row, dataset_, images_.annotations[index]); })) {
        faults_.emplace(index, concat(path.native(), ", line ", line, ": ", *cause));
      }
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
