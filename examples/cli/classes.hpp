// Class lists: reading the one that --classes names, and showing one.
#ifndef MILLRACE_EXAMPLES_CLI_CLASSES_HPP
#define MILLRACE_EXAMPLES_CLI_CLASSES_HPP

#include <algorithm>
#include <filesystem>
#include <millrace/dataset.hpp>
#include <millrace/formats.hpp>
#include <string>
#include <vector>

#include "command.hpp"

namespace cli {

/// The names in a text file, a folder of class folders, or DATA. None for an empty path.
inline std::vector<std::string> classes_in(const std::filesystem::path& path) {
  if (path.empty()) return {};
  if (!mr::is_dataset(path)) return mr::read_class_list(path);
  std::vector<std::string> names = mr::open_dataset(path).schema().classes;
  if (!names.empty()) return names;
  throw mr::error{mr::errc::not_found, path.native() + " has no class names to copy"};
}

/// Like "bird, cat, dog", for up to ten.
inline std::string first_classes(const std::vector<std::string>& classes) {
  constexpr std::size_t shown = 10;
  std::string text;
  for (std::size_t i = 0; i < std::min(shown, classes.size()); ++i) {
    text += (i == 0 ? "" : ", ") + mr::printable(classes[i].substr(0, 200));
  }
  return classes.size() > shown ? text + ", ..." : text;
}

}  // namespace cli

#endif  // MILLRACE_EXAMPLES_CLI_CLASSES_HPP
