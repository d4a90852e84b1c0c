// Finding the images under a folder.
#ifndef MILLRACE_DATASET_DETAIL_FOLDER_WALK_HPP
#define MILLRACE_DATASET_DETAIL_FOLDER_WALK_HPP

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "millrace/cache/detail/folder.hpp"
#include "millrace/core/detail/overlapped.hpp"
#include "millrace/core/os/folder.hpp"
#include "millrace/core/progress.hpp"
#include "millrace/dataset/image_folder.hpp"
#include "millrace/formats/detail/file_names.hpp"
#include "millrace/image/detail/formats/sniff.hpp"

namespace millrace::inline v1::detail {

/// Finds the images under a folder, entering each folder once however many links lead to it.
class folder_walk {
 public:
  folder_walk(std::filesystem::path root, const folder_options& options)
      : root_{std::move(root)}, lists_arrays_{options.arrays} {
    visit("");
    // A link to a folder above is a loop too, and would bring in everything beside the root.
    for (auto above = std::filesystem::canonical(root_); above.has_relative_path();) {
      above = above.parent_path();
      is_first_visit(above);
    }
    while (!pending_.empty()) {
      throw_if_stopped(options.stop, "listing " + root_.native());
      if (options.progress) options.progress({"listing", count_, 0});
      const std::string folder = std::move(pending_.extract(pending_.begin()).value().second);
      try {
        visit(folder);
      } catch (const error& failure) {
        rejected.push_back({folder, failure.what()});
      }
    }
  }

  /// For each folder, its images in order. All paths are relative to the root, whose own is "".
  std::map<std::string, std::vector<std::string>> images;
  std::vector<bad_file> rejected;

 private:
  void visit(const std::string& folder) {
    const std::filesystem::path path = folder.empty() ? root_ : root_ / folder;
    open_folder listing{path};
    const bool is_cache = !folder.empty() && listing.stamp(std::string{cache_subfolder}.c_str());
    if (!is_first_visit(path)) return;

    const std::string prefix = folder.empty() ? "" : folder + '/';
    std::vector<std::string> found;
    std::vector<std::string> doubtful;  // Their names do not say what they hold.
    listing.list([&](const open_folder::entry& entry) {
      if (is_clutter(entry.name) || entry.name == cache_subfolder) return;
      std::string name;
      name.reserve(prefix.size() + entry.name.size());
      name.append(prefix).append(entry.name);
      if (entry.is_folder) {
        pending_.emplace(entry.is_link, std::move(name));
      } else if (entry.is_link && is_lost_class(name)) {
        rejected.push_back({std::move(name), "it is a link to something that does not exist"});
      } else if (has_image_extension(name) || (lists_arrays_ && has_extension(name, {"npy"}))) {
        found.push_back(std::move(name));
      } else if (!has_sidecar_extension(name)) {
        doubtful.push_back(std::move(name));
      }
    });
    const auto look = [&](std::size_t at) { return starts_like_image(doubtful[at]); };
    overlapped<bool> is_image{doubtful.size(), look};
    for (const std::string& name : doubtful) {
      if (is_image.next()) found.push_back(name);
    }
    if (is_cache && found.empty()) return;
    std::sort(found.begin(), found.end());
    count_ += found.size();
    images[folder] = std::move(found);
  }

  bool is_first_visit(const std::filesystem::path& folder) {
    const auto stamp = stamp_of(folder);
    return stamp && visited_.emplace(stamp->device, stamp->inode).second;
  }

  [[nodiscard]] bool starts_like_image(const std::string& name) const {
    std::array<std::byte, 256> start{};
    std::size_t count = 0;
    attempt([&] { count = file{root_ / name}.read_up_to(0, start); });
    const auto bytes = std::span{start}.first(count);
    const std::string_view foreign = foreign_format_name(bytes);
    switch (sniff_format(bytes)) {
      case image_format::other:
        return foreign.ends_with(" image") && !foreign.starts_with("a plain");
      case image_format::bmp: return foreign != "text";  // Notes may well start with "BM".
      default: return true;
    }
  }

  // A link to nothing may be a whole class on a disk that is not mounted.
  [[nodiscard]] bool is_lost_class(const std::string& name) const {
    std::error_code failure;
    return name.find_first_of("/.") == std::string::npos &&
           !std::filesystem::exists(root_ / name, failure) && !failure;
  }

  std::filesystem::path root_;
  bool lists_arrays_;
  std::set<std::pair<bool, std::string>> pending_;  // Links last, so that real names win.
  std::set<std::pair<std::uint64_t, std::uint64_t>> visited_;
  std::size_t count_ = 0;
};

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_FOLDER_WALK_HPP
