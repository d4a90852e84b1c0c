// The images that a text file lists: a CSV or TSV table, or Caffe's "path label" lines.
#ifndef MILLRACE_DATASET_MANIFEST_HPP
#define MILLRACE_DATASET_MANIFEST_HPP

#include <filesystem>
#include <string>
#include <vector>

#include "millrace/core/detail/build_mode.hpp"
#include "millrace/dataset/image_list.hpp"

namespace millrace::inline v1 {

struct manifest_options {
  /// The classes in label order. By default the labels' names, sorted; numbers have no names.
  std::vector<std::string> classes = {};
  std::string path_column = {};   ///< A header. By default a common one, such as "path" or "file".
  std::string label_column = {};  ///< Likewise "label", "class" and so on. "none" for no labels.
  std::filesystem::path root = {};  ///< Where paths start. By default the manifest's folder.
  /// A name that iconv knows, such as "cp1251". By default UTF-8. A byte-order mark overrides it.
  std::string encoding = {};
  /// By default one such as "mask" or "mask_path", if it names image files. "none" for no masks.
  std::string mask_column = {};
};

/// Reads a manifest, finding its delimiter and header. Columns other than the path, the
/// label and the mask are kept. What cannot be read one way only is an error that names the line.
struct manifest : image_list {
  MILLRACE_ON_USE
  explicit manifest(const std::filesystem::path& path, const manifest_options& options = {});
};

/// The class names in a text file, one on each line, or those that `image_folder` gives a folder.
std::vector<std::string> read_class_list(const std::filesystem::path& path);

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_MANIFEST_HPP
