// Finding and reading YOLO's label files.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_LABEL_FILES_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_LABEL_FILES_HPP

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/core/os/folder.hpp"
#include "millrace/dataset/detail/file_names.hpp"
#include "millrace/dataset/detail/manifest/text_file.hpp"
#include "millrace/dataset/detail/yolo/description.hpp"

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
  objects.labels.push_back(dataset.label_of(static_cast<std::size_t>(label)));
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
}

/// Adds the objects in a label file to image `index`, and what is wrong with it to `faults`.
inline void read_label_file(const std::filesystem::path& path, const description& dataset,
                            std::size_t index, image_list& images,
                            std::multimap<std::size_t, std::string>& faults) {
  std::string text;
  if (const auto cause = failure_of([&] { text = read_text_file(path, {}, "save it as UTF-8"); })) {
    faults.emplace(index, *cause);
  }
  std::size_t line = 0;
  for (const std::string_view whole : split_at(text, '\n')) {
    ++line;
    const std::string row{without_padding(whole.substr(0, whole.find('#')))};
    if (row.empty()) continue;
    if (const auto cause = failure_of([&] { add_row(row, dataset, images.annotations[index]); })) {
      faults.emplace(index, concat(path.native(), ", line ", line, ": ", *cause));
    }
  }
}

enum class text_kind { empty, boxes, other };

/// Whether a .txt file starts with a box, or is a caption or the like.
inline text_kind kind_of_text(const std::filesystem::path& path) {
  std::string text;
  if (failure_of([&] { text = read_text_file(path, {}, ""); })) return text_kind::other;
  text = without_outer_space(text);
  if (text.empty()) return text_kind::empty;
  annotation objects;
  const description any{.has_keypoints =
                            true};  // Whatever follows the box is for reading to judge.
  const std::string row = text.substr(0, text.find_first_of("#\n"));
  return failure_of([&] { add_row(row, any, objects); }) ? text_kind::other : text_kind::boxes;
}

/// The .txt files under `folder`, relative to it. No further folder is entered after
/// `most_entries`.
inline std::set<std::string> label_files(const std::filesystem::path& folder,
                                         std::size_t most_entries = SIZE_MAX) {
  std::set<std::string> found;
  std::set<std::filesystem::path> visited;
  std::size_t entries = 0;
  for (std::vector<std::string> pending{""}; !pending.empty() && entries < most_entries;) {
    const std::string prefix = pending.back();
    pending.pop_back();
    std::error_code absent;
    const std::filesystem::path real = std::filesystem::canonical(folder / prefix, absent);
    if (absent || !visited.insert(real).second) continue;
    open_folder{real}.list([&](const open_folder::entry& entry) {
      ++entries;
      if (is_clutter(entry.name)) return;
      if (entry.is_folder) {
        pending.push_back(prefix + std::string{entry.name} + '/');
      } else if (has_extension(entry.name, {"txt"})) {
        found.insert(prefix + std::string{entry.name});
      }
    });
  }
  return found;
}

/// Whether there is an image at `path`, but for its extension.
inline bool is_beside_image(const std::filesystem::path& path) {
  const std::string stem{less_extension(path.native())};
  constexpr const char* usual[] = {".jpg", ".jpeg", ".png", ".bmp",  ".webp", ".tif", ".tiff",
                                   ".ppm", ".pgm",  ".JPG", ".JPEG", ".PNG",  ".BMP", ".TIF"};
  return std::ranges::any_of(usual,
                             [&](const char* end) { return stamp_of(stem + end).has_value(); });
}

/// Whether the images under `folder` have label files beside them, as in Darknet.
inline bool has_labels_beside_images(const std::filesystem::path& folder) {
  // Every plain folder is asked, so these bound what that costs a large one, or one with captions.
  constexpr std::size_t most_entries = 20'000;
  constexpr std::size_t most_captions = 32;
  std::set<std::string> files;
  attempt([&] { files = label_files(folder, most_entries); });
  std::size_t captions = 0;
  for (auto name = files.begin(); name != files.end() && captions < most_captions; ++name) {
    const text_kind kind = kind_of_text(folder / *name);
    if (kind == text_kind::other) ++captions;
    if (kind == text_kind::boxes && is_beside_image(folder / *name)) return true;
  }
  return false;
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_LABEL_FILES_HPP
