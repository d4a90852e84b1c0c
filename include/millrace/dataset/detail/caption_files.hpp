// Captions in a .txt beside each image, where YOLO's label files may lie too.
#ifndef MILLRACE_DATASET_DETAIL_CAPTION_FILES_HPP
#define MILLRACE_DATASET_DETAIL_CAPTION_FILES_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "millrace/core/detail/overlapped.hpp"
#include "millrace/dataset/detail/lists.hpp"
#include "millrace/dataset/detail/progress_meter.hpp"
#include "millrace/dataset/detail/yolo/label_files.hpp"
#include "millrace/dataset/image_folder.hpp"

namespace millrace::inline v1::detail {

inline constexpr const char* caption_column = "caption";

/// The text of a file, less the blanks and line ends around it.
inline std::string read_caption(const std::filesystem::path& path) {
  constexpr std::uint64_t most_bytes = 1 << 20;
  if (const auto stamp = stamp_of(path); stamp && stamp->size > most_bytes) {
    fail(errc::limit_exceeded, path.native(), " is over the limit of ", most_bytes,
         " bytes for a caption; leave captions out with `captions=false`");
  }
  std::string text =
      read_text_file(path, "", "save it as UTF-8, or leave captions out with `captions=false`");
  text.erase(text.find_last_not_of(" \t\n") + 1);
  return text.erase(0, text.find_first_not_of(" \t\n"));
}

/// Refuses a folder in which a few .txt files read as YOLO's boxes, as a caption that starts with
/// five numbers does, while most do not. The first files suffice to tell.
inline void check_most_hold_boxes(const std::filesystem::path& folder) {
  const auto stems = yolo::image_stems(folder);
  std::vector<std::string> others;
  std::size_t with_boxes = 0;
  for (const std::string& name : yolo::label_files(folder)) {
    if (with_boxes + others.size() == 64) break;
    if (!stems.contains(less_extension(name))) continue;
    std::string text;
    if (yolo::has_boxes(folder / name)) {
      ++with_boxes;
    } else if (attempt([&] { text = read_caption(folder / name); }) && !text.empty()) {
      others.push_back(name);
    }
  }
  if (others.size() <= with_boxes) return;
  fail(errc::invalid_argument, "some .txt files beside the images in ", folder.native(),
       " read as YOLO's boxes, but others, such as ", others.front(),
       ", do not; if all are captions, give `captions=true` and `yolo=false`");
}

/// The .txt file beside each image of a list, for those that have one.
class caption_files {
 public:
  explicit caption_files(image_list& images) : images_{&images} {
    // Each folder is listed once, which costs far less than asking for a file beside each image.
    std::map<std::string, std::map<std::string, std::string, std::less<>>, std::less<>> folders;
    for (std::size_t index = 0; index < images.size(); ++index) {
      const std::string_view name = images.names[index];
      const std::string_view folder = name.substr(0, name.rfind('/') + 1);
      auto listed = folders.find(folder);
      if (listed == folders.end()) {
        listed = folders.try_emplace(std::string{folder}).first;
        for (const std::string& file :
             yolo::label_files(images.root / folder / ".", yolo::depth::top_only)) {
          listed->second.emplace(less_extension(file), file);
        }
      }
      const auto found = listed->second.find(less_extension(name.substr(folder.size())));
      if (found == listed->second.end()) continue;
      owners_.push_back(index);
      files_.push_back(images.root / folder / found->second);
    }
  }

  /// The first that reads as boxes.
  [[nodiscard]] std::optional<std::filesystem::path> label_file() const {
    const std::optional<std::size_t> found = yolo::first_with_boxes(files_);
    return found ? std::optional{files_[*found]} : std::nullopt;
  }

  /// Adds the captions as a column, and rejects the images whose files cannot be read. An image
  /// with no file gets an empty caption. Unless `are_asked_for`, all-blank files add no column.
  void read(const folder_options& options, bool are_asked_for) {
    if (files_.empty() && !are_asked_for) return;
    check_can_be_added();
    std::vector<std::string> captions(images_->size());
    std::multimap<std::size_t, std::string> faults;
    bool has_text = false;
    progress_meter reading{"reading captions", files_.size(), options};
    const auto read_one = [&](std::size_t at) {
      return failure_of([&] { captions[owners_[at]] = read_caption(files_[at]); });
    };
    overlapped<std::optional<std::string>> failures{files_.size(), read_one};
    for (std::size_t at = 0; at < files_.size(); ++at) {
      const std::size_t index = owners_[at];
      images_->add_input(files_[at]);
      if (const auto cause = failures.next()) faults.emplace(index, *cause);
      has_text = has_text || !captions[index].empty();
      reading.advance();
    }
    if (!are_asked_for && !has_text && faults.empty()) return;
    images_->columns.push_back({caption_column, std::move(captions)});
    reject(*images_, faults);
  }

 private:
  void check_can_be_added() const {
    if (files_.empty()) {
      fail(errc::not_found,
           "no image has a .txt of its name beside it, which `captions=true` reads");
    }
    for (const list_column& column : images_->columns) {
      if (column.name != caption_column) continue;
      fail(errc::invalid_argument,
           "the list has a column of captions already; rename that, or leave out `captions`");
    }
  }

  image_list* images_;
  std::vector<std::filesystem::path> files_;
  std::vector<std::size_t> owners_;  ///< The image of each file, in rising order.
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_CAPTION_FILES_HPP
