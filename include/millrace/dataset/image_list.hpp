// Which image files make a dataset, in what order, and what is known about each.
#ifndef MILLRACE_DATASET_IMAGE_LIST_HPP
#define MILLRACE_DATASET_IMAGE_LIST_HPP

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "millrace/dataset/rasters.hpp"
#include "millrace/image/annotations.hpp"
#include "millrace/image/geometry.hpp"

namespace millrace::inline v1 {

/// A file that cannot be a sample, and why.
struct bad_file {
  std::string file;
  std::string reason;

  friend bool operator==(const bad_file&, const bad_file&) = default;
};

/// A value for each image, which becomes a field of its record.
struct list_column {
  std::string name;
  std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>> values;

  friend bool operator==(const list_column&, const list_column&) = default;
};

/// The objects in one image, which may be none.
struct annotation {
  std::vector<float> boxes = {};          ///< Left, top, right and bottom of each, in pixels.
  std::vector<std::int64_t> labels = {};  ///< One for each box.
  std::vector<std::uint8_t> crowd = {};   ///< One for each box, or none.
  std::vector<float> points = {};         ///< x and y of each.
  image_size size = {};     ///< Of the image that they were drawn on, if known. It is checked.
  bool normalized = false;  ///< Positions are not pixels, but shares of the width and height.
  std::vector<segmentation> segmentations = {};  ///< One for each box, or none for empty masks.
  std::vector<joint> keypoints = {};             ///< The list's `joints` for each box.
  std::vector<std::uint32_t> segment_ids = {};   ///< For each box, if `masks_are_panoptic`.

  friend bool operator==(const annotation&, const annotation&) = default;
};

/// What `prepare` takes. `image_folder` and `manifest` fill one, and so may you.
struct image_list {
  std::filesystem::path root = {};
  std::vector<std::string> names = {};    ///< Paths relative to `root`, or absolute.
  std::vector<std::int64_t> labels = {};  ///< One for each name, or none.
  std::vector<std::string> classes = {};  ///< The name of each label, if labels have names.
  std::vector<list_column> columns = {};
  std::vector<bad_file> rejected = {};       ///< Found bad while listing. `prepare` reports them.
  std::vector<std::string> masks = {};       ///< A path for each name, like those, or none.
  std::vector<annotation> annotations = {};  ///< One for each name, or none.
  /// The fields that annotations get even if none has any, so that all parts of a dataset agree.
  bool has_boxes = false;
  bool has_crowd = false;
  bool has_points = false;
  /// Every other file that the list was made from, such as a manifest, label files or class names,
  /// by its absolute path. `prepare` refuses to write over any.
  std::vector<std::string> inputs = {};
  /// Each names "image", or a column of paths like `names`. See `with_rasters`.
  std::vector<raster_role> rasters = {};
  std::vector<std::int64_t> class_ids = {};  ///< The source's own, for each class, or none.
  bool has_box_masks = false;                ///< Like `has_boxes`.
  /// `masks` are COCO's panoptic PNGs, from which each box's mask is taken by its segment id.
  bool masks_are_panoptic = false;
  std::size_t joints = 0;  ///< The keypoints of each box.
  std::optional<joint_pairs> flip_pairs = {};

  [[nodiscard]] std::size_t size() const noexcept { return names.size(); }

  void add_input(const std::filesystem::path& file) {
    inputs.push_back(std::filesystem::absolute(file).native());
  }
};

/// The images at `indices`, in that order, with all the classes: a shard, or a sample.
image_list select(const image_list& images, std::span<const std::size_t> indices);

}  // namespace millrace::inline v1

#endif  // MILLRACE_DATASET_IMAGE_LIST_HPP
