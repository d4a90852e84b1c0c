// Opening whatever a user names: a dataset's files, a folder, COCO's JSON or a manifest.
#ifndef MILLRACE_DATASET_SOURCES_HPP
#define MILLRACE_DATASET_SOURCES_HPP

#include <filesystem>
#include <optional>
#include <span>
#include <variant>

#include "millrace/dataset/image_folder.hpp"
#include "millrace/dataset/manifest.hpp"
#include "millrace/dataset/roles.hpp"
#include "millrace/formats/options.hpp"

namespace millrace::inline v1 {

/// The options of each kind. One that the source's kind lacks is an `inapplicable_option`.
struct source_options {
  folder_options listing = {};  ///< Its `classes` are for every kind.
  manifest_options table = {};  ///< Its `root` is for COCO too.
  bool yolo = true;             ///< Whether to look for YOLO's label files and VOC's XML.
  /// Whether a .txt beside each image becomes the field `caption`. By default it does in a folder,
  /// unless such files hold boxes.
  std::optional<bool> captions = {};
  bool photos = false;  ///< Files that are no dataset are images, and not lists of them.
  role_options roles = {};
  open_options opening = {};
  bool boxes_only = false;  ///< Leaves out the masks and keypoints of COCO's and YOLO's boxes.
};

/// What `prepare` takes. Its `inputs` are the files that were read.
using opened_source = std::variant<image_list, any_source>;

MILLRACE_ON_USE
opened_source open_source(std::span<const std::filesystem::path> paths,
                          const source_options& options = {});

/// The same for a dataset that is open already.
any_source open_source(const any_source& data, const source_options& options);

/// The list that `open_source` gives, or nothing if `paths` are for `open_dataset`.
MILLRACE_ON_USE
std::optional<image_list> list_source(std::span<const std::filesystem::path> paths,
                                      const source_options& options = {});

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_SOURCES_HPP
