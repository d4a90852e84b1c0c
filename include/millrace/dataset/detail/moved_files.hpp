// Finding a file that a list names by where it lay on another machine.
#ifndef MILLRACE_DATASET_DETAIL_MOVED_FILES_HPP
#define MILLRACE_DATASET_DETAIL_MOVED_FILES_HPP

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/core/detail/overlapped.hpp"
#include "millrace/core/os/file.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1::detail {

/// Whether `name` leads out of any root: an absolute path, also of Windows, a URL, or "../a.jpg".
inline bool is_from_elsewhere(std::string_view name) {
  return name.starts_with('/') || name.starts_with("../") ||
         name.find(":/") != std::string_view::npos;
}

/// `name` if that file exists, or else the longest end of it that does under `root`, if any.
inline std::string moved_name(const std::filesystem::path& root, const std::string& name) {
  for (std::string end = name;; end.erase(0, end.find('/') + 1)) {
    if (!end.empty() && stamp_of(root / end)) return end;
    if (end.find('/') == std::string::npos) return name;
  }
}

/// Gives each of `images` for which `may_have_moved` its `moved_name`. Two that come to one file
/// are `faults`, since at most one of them is that file.
template <class Test>
void find_moved(image_list& images, const Test& may_have_moved,
                std::multimap<std::size_t, std::string>& faults) {
  const std::vector<std::string> listed = images.names;
  std::map<std::string, std::size_t> owners;
  std::vector<std::size_t> doubtful;
  for (std::size_t index = 0; index < images.size(); ++index) {
    if (may_have_moved(listed[index])) doubtful.push_back(index);
  }
  const auto search = [&](std::size_t at) { return moved_name(images.root, listed[doubtful[at]]); };
  overlapped<std::string> found{doubtful.size(), search};
  for (const std::size_t index : doubtful) {
    const std::string& name = images.names[index] = found.next();
    if (name == listed[index]) continue;
    const std::size_t owner = owners.emplace(name, index).first->second;
    if (listed[owner] == listed[index]) continue;
    const std::string cause = concat("it could be ", listed[owner], " or ", listed[index]);
    faults.emplace(index, cause);
    if (!faults.contains(owner)) faults.emplace(owner, cause);
  }
}

}  // namespace millrace::inline v1::detail

#endif  // MILLRACE_DATASET_DETAIL_MOVED_FILES_HPP
