// Finding the files that hold an image's boxes, and telling them from captions and the like.
#ifndef MILLRACE_DATASET_DETAIL_YOLO_LABEL_FILES_HPP
#define MILLRACE_DATASET_DETAIL_YOLO_LABEL_FILES_HPP

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/core/detail/overlapped.hpp"
#include "millrace/core/os/folder.hpp"
#include "millrace/dataset/detail/manifest/text_file.hpp"
#include "millrace/formats/detail/file_names.hpp"

namespace millrace::inline v1::detail::yolo {

inline constexpr std::uint64_t most_label_bytes = 64 << 20;  // No image has so many objects.

/// Whether `row` is a class id or name and then four numbers, or DOTA's eight numbers and a name,
/// with any separators. The reader checks the rest. A row of a camera matrix is neither.
inline bool looks_like_box(std::string row) {
  std::replace_if(
      row.begin(), row.end(), [](char sign) { return sign == ',' || sign == ';' || sign == '\t'; },
      ' ');
  std::vector<std::string_view> words = split_at(row, ' ');
  std::erase(words, "");
  if (words.size() < 5) return false;
  const auto is_number = [](std::string_view word) {
    return parse_number<double>(word).has_value();
  };
  const auto name = std::find_if_not(words.begin() + 1, words.end(), is_number);
  if (name != words.end() && name - words.begin() == 8) return true;
  const double first = parse_number<double>(words.front()).value_or(0);
  return name - words.begin() >= 5 && first >= 0 && first <= INT32_MAX &&
         first == static_cast<std::int32_t>(first);
}

/// Whether a .txt or .xml file holds boxes. An empty or absent one does not.
inline bool has_boxes(const std::filesystem::path& path) {
  const auto stamp = stamp_of(path);
  if (!stamp || stamp->size > most_label_bytes) return false;
  std::string text;
  // Boxes are in ASCII, whatever the encoding of the names around them.
  if (!attempt([&] { text = read_text_file(path, "ISO-8859-1", ""); })) return false;
  if (has_extension(path.native(), {"xml"})) return text.find("bndbox>") != std::string::npos;
  const std::vector<std::string_view> rows = split_at(text, '\n');
  return std::any_of(rows.begin(), rows.end(), [](std::string_view row) {
    return looks_like_box(std::string{row.substr(0, row.find('#'))});
  });
}

/// The position of the first of `files` that `has_boxes`.
inline std::optional<std::size_t> first_with_boxes(
    const std::vector<std::filesystem::path>& files) {
  overlapped<bool> holds_boxes{files.size(), [&](std::size_t at) { return has_boxes(files[at]); }};
  for (std::size_t at = 0; at < files.size(); ++at) {
    if (holds_boxes.next()) return at;
  }
  return std::nullopt;
}

enum class depth { top_only, whole_tree };

/// The files under `folder` whose names are `wanted`, relative to `folder`. Unreadable folders are
/// passed over, and reported by the walk that lists the images.
inline std::set<std::string> files_under(const std::filesystem::path& folder, depth reach,
                                         function_ref<bool(std::string_view)> wanted) {
  std::set<std::string> found;
  std::set<std::filesystem::path> visited;
  std::error_code absent;
  // A link to a folder above would bring in everything beside `folder`.
  for (auto above = std::filesystem::canonical(folder, absent); above.has_relative_path();) {
    above = above.parent_path();
    visited.insert(above);
  }
  for (std::vector<std::string> pending{""}; !pending.empty();) {
    const std::string prefix = pending.back();
    pending.pop_back();
    const std::filesystem::path real = std::filesystem::canonical(folder / prefix, absent);
    if (absent || !visited.insert(real).second) continue;
    attempt([&] {
      open_folder{real}.list([&](const open_folder::entry& entry) {
        if (is_clutter(entry.name)) return;
        if (!entry.is_folder) {
          if (wanted(entry.name)) found.insert(prefix + std::string{entry.name});
        } else if (reach == depth::whole_tree) {
          pending.push_back(prefix + std::string{entry.name} + '/');
        }
      });
    });
  }
  return found;
}

inline std::set<std::string> label_files(const std::filesystem::path& folder,
                                         depth reach = depth::whole_tree) {
  return files_under(folder, reach,
                     [](std::string_view name) { return has_extension(name, {"txt"}); });
}

inline std::set<std::string> images_under(const std::filesystem::path& folder, depth reach) {
  return files_under(folder, reach,
                     [](std::string_view name) { return has_image_extension(name); });
}

/// `images_under`, without their extensions.
inline std::set<std::string, std::less<>> image_stems(const std::filesystem::path& folder,
                                                      depth reach = depth::whole_tree) {
  std::set<std::string, std::less<>> stems;
  for (const std::string& name : images_under(folder, reach)) stems.emplace(less_extension(name));
  return stems;
}

/// Whether any image under `folder` has a label file beside it, as in Darknet.
inline bool has_labels_beside_images(const std::filesystem::path& folder, depth reach) {
  const std::set<std::string> files = label_files(folder, reach);
  if (files.empty()) return false;
  const auto stems = image_stems(folder, reach);
  std::vector<std::filesystem::path> beside;
  for (const std::string& name : files) {
    if (stems.contains(less_extension(name))) beside.push_back(folder / name);
  }
  return first_with_boxes(beside).has_value();
}

}  // namespace millrace::inline v1::detail::yolo

#endif  // MILLRACE_DATASET_DETAIL_YOLO_LABEL_FILES_HPP
